<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>bromo.apps</groupId><artifactId>parent</artifactId><version>0</version></parent>
  <artifactId>async-profiler</artifactId>
  <dependencies>
    <dependency>
      <groupId>tools.profiler</groupId>
      <artifactId>async-profiler</artifactId>
      <version>4.5</version>
    </dependency>
  </dependencies>
</project>
