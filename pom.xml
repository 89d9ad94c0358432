<?xml version="1.0" encoding="UTF-8"?>
<!--
  Build the native code first: the jars carry build/lib/libstripeline.so.

    mvn -B package -DskipTests             writes the jars in build/lib
    mvn -B install -DskipTests             also installs them for other Maven projects
    mvn -B verify [-Dhadoop.version=V]     runs the linters and the tests
    mvn -B spotless:apply                  formats the sources
-->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.stripeline</groupId>
  <artifactId>stripeline-parent</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <name>Stripeline</name>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
    </license>
  </licenses>

  <modules>
    <module>java/client</module>
    <module>java/hdfs-plugin</module>
    <module>java/qfs-bridge</module>
    <module>fuzz/java</module>
  </modules>

  <properties>
    <!-- Only a jar compiled against the oldest supported Hadoop is shipped. -->
    <hadoop.oldest.version>3.3.6</hadoop.oldest.version>
    <hadoop.version>${hadoop.oldest.version}</hadoop.version>
    <stripeline.root>${project.basedir}/../..</stripeline.root>
    <stripeline.output.dir>${stripeline.root}/build</stripeline.output.dir>
    <shipped.jar>${stripeline.output.dir}/lib/${project.artifactId}.jar</shipped.jar>
    <stripeline.flavour>plain</stripeline.flavour>
    <maven.compiler.release>8</maven.compiler.release>
    <maven.compiler.testRelease>17</maven.compiler.testRelease>
    <maven.test.skip>true</maven.test.skip>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.build.outputTimestamp>2026-01-01T00:00:00Z</project.build.outputTimestamp>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.14.5</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <!-- Classes are never reused across Hadoop versions, or by a run that has to lint them. -->
    <directory>${project.basedir}/target/${stripeline.flavour}-${hadoop.version}</directory>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-antrun-plugin</artifactId>
          <version>3.2.0</version>
          <executions>
            <!-- For the modules that bind it to a phase. -->
            <execution>
              <id>ship</id>
              <goals>
                <goal>run</goal>
              </goals>
              <configuration>
                <target xmlns:if="ant:if">
                  <condition property="shippable">
                    <equals arg1="${hadoop.version}" arg2="${hadoop.oldest.version}"/>
                  </condition>
                  <!-- A rename leaves running DataNodes with the file that they opened. -->
                  <copy if:set="shippable" overwrite="true" tofile="${shipped.jar}.new"
                        file="${project.build.directory}/${project.build.finalName}.jar"/>
                  <exec if:set="shippable" executable="mv" failonerror="true">
                    <arg value="${shipped.jar}.new"/>
                    <arg value="${shipped.jar}"/>
                  </exec>
                </target>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.14.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.4.2</version>
          <configuration>
            <!-- Otherwise a second build would shade the shaded jar. -->
            <forceCreation>true</forceCreation>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-shade-plugin</artifactId>
          <version>3.6.1</version>
          <configuration>
            <createDependencyReducedPom>false</createDependencyReducedPom>
            <filters>
              <filter>
                <artifact>*:*</artifact>
                <excludes>
                  <exclude>META-INF/MANIFEST.MF</exclude>
                  <exclude>google/**</exclude>
                  <exclude>**/*.proto</exclude>
                </excludes>
              </filter>
            </filters>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.4</version>
          <configuration>
            <argLine>-Xmx1500m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
            <redirectTestOutputToFile>true</redirectTestOutputToFile>
            <forkedProcessTimeoutInSeconds>1800</forkedProcessTimeoutInSeconds>
            <systemPropertyVariables>
              <stripeline.output.dir>${stripeline.output.dir}</stripeline.output.dir>
            </systemPropertyVariables>
          </configuration>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.0.0</version>
          <configuration>
            <java>
              <includes>
                <include>src/*/java/**/*.java</include>
                <include>scripts/**/*.java</include>
                <include>it-tests/**/*.java</include>
              </includes>
              <googleJavaFormat>
                <version>1.28.0</version>
              </googleJavaFormat>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <!-- Tests and linters, unless -DskipTests. They need JDK 17 or later. -->
    <profile>
      <id>checked</id>
      <activation>
        <property>
          <name>skipTests</name>
          <value>!true</value>
        </property>
      </activation>
      <properties>
        <stripeline.flavour>checked</stripeline.flavour>
        <maven.test.skip>false</maven.test.skip>
        <javac.package>jdk.compiler/com.sun.tools.javac</javac.package>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <fork>true</fork>
              <failOnWarning>true</failOnWarning>
              <compilerArgs>
                <arg>-Xlint:all,-cast,-options,-path,-processing,-classfile</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
                <arg>-Xplugin:ErrorProne -XepExcludedPaths:.*/generated-sources/.*</arg>
                <arg>-J-XX:TieredStopAtLevel=1</arg>
                <arg>-J-XX:+UseSerialGC</arg>
                <arg>-J--add-exports=${javac.package}.api=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac.package}.file=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac.package}.main=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac.package}.model=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac.package}.parser=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac.package}.processing=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac.package}.tree=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac.package}.util=ALL-UNNAMED</arg>
                <arg>-J--add-opens=${javac.package}.code=ALL-UNNAMED</arg>
                <arg>-J--add-opens=${javac.package}.comp=ALL-UNNAMED</arg>
              </compilerArgs>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.42.0</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
          </plugin>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>process-sources</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
