<project name="cli" default="greet">
  <target name="compile">
    <unzip src="${sources}" dest="src"/>
    <copy file="${app}/Greet.java" todir="src">
      <filterset><filter token="GREETING" value="Good day"/></filterset>
    </copy>
    <javac srcdir="src" destdir="out" release="17" encoding="UTF-8" debug="true" includeantruntime="false"/>
  </target>

  <target name="pack" depends="compile">
    <jar destfile="out/greet.jar" basedir="out" includes="**/*.class" modificationtime="2020-01-01T00:00:00Z">
      <manifest>
        <attribute name="Created-By" value="Ant"/>
        <attribute name="Main-Class" value="Greet"/>
      </manifest>
    </jar>
    <checksum file="out/greet.jar" algorithm="SHA-256"/>
  </target>

  <target name="greet" depends="pack">
    <java jar="out/greet.jar" fork="true" failonerror="true" output="greeting.txt">
      <arg line="--name Ant"/>
    </java>
  </target>
</project>
