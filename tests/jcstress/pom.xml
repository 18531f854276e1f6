<!-- `cargo xtask jcstress` builds and runs this. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>bromo.apps</groupId><artifactId>parent</artifactId><version>0</version>
    <relativePath>../../apps</relativePath>
  </parent>
  <artifactId>jcstress</artifactId>
  <dependencies>
    <dependency>
      <groupId>org.openjdk.jcstress</groupId>
      <artifactId>jcstress-core</artifactId>
      <version>0.16</version>
    </dependency>
  </dependencies>
  <properties>
    <maven.compiler.proc>full</maven.compiler.proc>
  </properties>
  <build>
    <directory>${jcstress.build}</directory>
    <sourceDirectory>src</sourceDirectory>
  </build>
</project>
