<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>bromo.apps</groupId><artifactId>parent</artifactId><version>0</version></parent>
  <artifactId>heapdump</artifactId>
  <dependencies>
    <dependency>
      <groupId>org.graalvm.visualvm.modules</groupId>
      <artifactId>org-graalvm-visualvm-lib-jfluid-heap</artifactId>
      <version>2.1.4</version>
    </dependency>
  </dependencies>
</project>
