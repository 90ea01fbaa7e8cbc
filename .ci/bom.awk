# Turns the jar's NOTICE into a CycloneDX bill of materials. JarContentsTest checks that the NOTICE
# lists exactly what the jar bundles. Maven's dependencies would not do: the jar leaves many out.
# Usage: awk -v version=VERSION -f bom.awk NOTICE

function fail(message) {
  print "bom.awk: " message > "/dev/stderr"
  failed = 1
  exit 1
}

function component(group, name, release, licence,    purl) {
  purl = "pkg:maven/" group "/" name "@" release
  return sprintf("{\"type\": \"library\", \"bom-ref\": \"%s\", \"group\": \"%s\", \"name\": \"%s\", " \
    "\"version\": \"%s\", \"purl\": \"%s\", \"licenses\": [{\"license\": {\"id\": \"%s\"}}]}",
    purl, group, name, release, purl, licence)
}

function add(group, name, release, licence) {
  components = components (components ? ",\n" : "") "    " component(group, name, release, licence)
}

/bundles the following/ {
  if (/Apache License 2\.0/) licence = "Apache-2.0"
  else if (/BSD 3-Clause/) licence = "BSD-3-Clause"
  else if (/Mozilla Public License 2\.0/) licence = "MPL-2.0"
  else fail("add the SPDX id of this licence: " $0)
}

/^- / {
  if (split($2, part, ":") != 3 || !licence) fail("expected group:name:version under a licence: " $0)
  add(part[1], part[2], part[3], licence)
}

# A scanner for vulnerabilities must also see the older Netty inside gRPC.
/^grpc-netty-shaded holds part of Netty / {
  netty = $6
  sub(/\.$/, "", netty)
  count = split("buffer codec codec-http codec-http2 common handler handler-proxy resolver " \
    "transport transport-native-unix-common", part, " ")
  for (i = 1; i <= count; i++) add("io.netty", "netty-" part[i], netty, "Apache-2.0")
}

END {
  if (failed) exit 1
  if (!netty) fail("the NOTICE does not say which Netty is in grpc-netty-shaded")
  print "{\n  \"bomFormat\": \"CycloneDX\",\n  \"specVersion\": \"1.5\",\n  \"version\": 1,"
  print "  \"metadata\": {\"component\": " \
    component("dev.flinkpravega", "flink-sql-connector-pravega", version, "Apache-2.0") "},"
  print "  \"components\": [\n" components "\n  ]\n}"
}
