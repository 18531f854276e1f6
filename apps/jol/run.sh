# Has JOL lay out objects from Unsafe's offsets, and checks its sizes against the VM's own.
printf 'Premain-Class: Layouts\n' >manifest
jar cfm agent.jar manifest
# With neither of its own agents, JOL has to work the sizes out.
java -javaagent:agent.jar -Djol.skipInstallAttach=true -Djol.skipDynamicAttach=true -Djol.skipHotspotSAAttach=true Layouts
