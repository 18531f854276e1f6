<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>bromo.apps</groupId><artifactId>parent</artifactId><version>0</version></parent>
  <artifactId>cassandra</artifactId>
  <dependencies>
    <dependency>
      <groupId>org.apache.cassandra</groupId>
      <artifactId>cassandra-all</artifactId>
      <version>5.0.6</version>
    </dependency>
  </dependencies>
</project>
