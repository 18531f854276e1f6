# Starts a fat jar with Tomcat, Hibernate and H2 on loopback. It sends itself requests, and stops.
java -jar "$BUILT/shop.jar" --server.address=127.0.0.1 --server.port=0 --spring.main.banner-mode=off \
    --logging.threshold.console=error
