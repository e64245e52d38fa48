package e2e

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
)

// blankIn declares a qcow2 volume of 8 MiB whose label is its name.
func blankIn(name string, more ...string) string {
	return fmt.Sprintf("resource \"libvirt_volume\" %[1]q {\nname = %[1]q\nsize = 8 * local.mib\n%s\n}\n", name, strings.Join(more, "\n"))
}

// bareMachine declares a domain whose label is its name, and that has no system to boot.
func bareMachine(name string, more ...string) string {
	return fmt.Sprintf("resource \"libvirt_domain\" %[1]q {\nname = %[1]q\ntype = \"qemu\"\nmemory = 64\n%s\n}\n", name, strings.Join(more, "\n"))
}

// emptyMachine declares a domain with no guest in it, in either schema.
func emptyMachine(arguments string) string {
	return "resource \"libvirt_domain\" \"vm\" {\nname = \"vm\"\ntype = \"qemu\"\n" + arguments + "\n}\n"
}

func stoppedDomain(body string) string { return emptyMachine("running = false\n" + body) }

func importBlocks(ids map[string]string) string {
	var blocks strings.Builder
	for address, id := range ids {
		fmt.Fprintf(&blocks, "import {\n to = %s\n id = %q\n}\n", address, id)
	}
	return blocks.String()
}

// xmlBlock returns a block whose stylesheet copies all that the templates leave.
func xmlBlock(templates string) string {
	return "xml {\nxslt = <<-XSL\n" + stylesheet(templates) + "\nXSL\n}\n"
}

func stylesheet(templates string) string {
	return `  <?xml version="1.0"?>
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:template match="node()|@*"><xsl:copy><xsl:apply-templates select="node()|@*"/></xsl:copy></xsl:template>
  ` + templates + `
</xsl:stylesheet>`
}

func edited(l *lab, config, old, replacement string) string {
	l.t.Helper()
	require.Contains(l.t, config, old)
	return strings.Replace(config, old, replacement, 1)
}
