# Sends requests from the JDK's HTTP client to its HTTPS server on loopback, over TLS 1.3 and 1.2.
# quick
java -Dsun.net.httpserver.nodelay=true Secure "$BUILT/keys.p12"
