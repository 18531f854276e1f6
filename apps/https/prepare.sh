rm -f keys.p12
keytool -genkeypair -keystore keys.p12 -storepass loopback -keyalg EC -dname CN=localhost -ext san=ip:127.0.0.1 -validity 3650
