//go:build thorough

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast/internal/testhost/workspace"
)

func TestLiveNetwork(t *testing.T) {
	oneCLI(t, func(_ *testing.T, l *lab) {
		r := newRig(l, "pc")
		const (
			network = "libvirt_network.net"
			onLab   = "network_id = libvirt_network.net.id\nwait_for_lease = true\n"
			gateway = "10.17.3.254"
		)
		settings, dns, dhcp := `addresses = ["10.17.3.254/24"]`, "", `
			ranges {
			  start = "10.17.3.100"
			  end   = "10.17.3.109"
			}`
		declare := func() {
			r.others[network] = fmt.Sprintf("name = \"lab\"\n%s\ndns {\nenabled = true\n%s\n}\ndhcp {\n%s\n}%s", settings, dns, dhcp, quickDHCP)
		}
		pending := func() []string {
			return stateOf[struct {
				Pending []string `json:"pending_restart"`
			}](r.lab, network).Pending
		}
		// A restart makes the bridge anew, under another index.
		bridgeIndex := func() string { return r.onHost("cat /sys/class/net/" + r.network("lab").Bridge.Name + "/ifindex") }
		applyLive := func() {
			declare()
			bridge := bridgeIndex()
			r.applyLive()
			assert.Equal(r.t, bridge, bridgeIndex())
			assert.Empty(r.t, pending())
		}
		awaitAnswer := func(query, answer string) {
			r.eventually(query+" gives "+answer, func() bool {
				return strings.Contains(r.guest("vm").run("nslookup "+query+" "+gateway+" 2>&1 || true"), answer)
			})
		}

		r.step("a fixed address is reserved before the first boot", func(t *testing.T) {
			declare()
			r.nics = []string{onLab + `addresses = ["10.17.3.50"]`, onLab}
			r.settings["qemu_agent"] = "true" // It reports link-local addresses too.
			r.boot()

			macs := r.macs()
			assert.Equal(t, "10.17.3.50", r.awaitAddress(macs[0], "10."))
			assert.Regexp(t, `^10\.17\.3\.10\d$`, r.awaitAddress(macs[1], "10."))
			assert.Equal(t, gateway, r.network("lab").IPs[0].Address)
			assert.NotContains(t, r.virsh("net-dumpxml", "lab"), "fe80")
		})

		r.step("a NIC takes its reservation with it", func(t *testing.T) {
			gone := r.macs()[1]
			r.nics = r.nics[:1]
			applyLive()
			assert.NotContains(t, r.virsh("net-dumpxml", "lab"), gone)
		})

		r.step("another fixed address takes effect at once", func(t *testing.T) {
			r.nics = []string{onLab + `addresses = ["10.17.3.51"]`}
			applyLive()
			r.awaitAddress(r.macs()[0], "10.17.3.51")
			assert.NotContains(t, r.virsh("net-dumpxml", "lab"), "10.17.3.50")
		})

		records := func(address string, port int) string {
			return fmt.Sprintf(`
				hosts {
				  hostname = "db.lab.test"
				  ip       = %q
				}
				srvs {
				  service  = "sql"
				  protocol = "tcp"
				  domain   = "lab.test"
				  target   = "db.lab.test"
				  port     = %d
				}`, address, port)
		}
		r.step("add, change and remove DNS records", func(t *testing.T) {
			for i, address := range []string{"10.17.3.200", "10.17.3.201"} {
				dns = records(address, 5432+i)
				applyLive()
				awaitAnswer("-type=a db.lab.test", address)
				awaitAnswer("-type=srv _sql._tcp.lab.test", fmt.Sprint(5432+i))
			}
			dns = ""
			applyLive()
			assert.NotContains(t, r.virsh("net-dumpxml", "lab"), "db.lab.test")
		})

		r.step("a new range, and a reservation that a new NIC gets", func(t *testing.T) {
			const mac = "52:54:00:aa:bb:cc"
			dhcp = `
				ranges {
				  start = "10.17.3.105"
				  end   = "10.17.3.120"
				}
				hosts {
				  mac = "` + mac + `"
				  ip  = "10.17.3.60"
				}`
			r.nics = append(r.nics, onLab+`mac = "`+mac+`"`)
			applyLive()
			assert.Equal(t, "10.17.3.60", r.awaitAddress(mac, "10."))
			ranges := r.network("lab").IPs[0].DHCP.Ranges
			require.Len(t, ranges, 1)
			assert.Equal(t, "10.17.3.120", ranges[0].End)

			r.nics = r.nics[:1]
			applyLive()
			assert.Contains(t, r.virsh("net-dumpxml", "lab"), mac, "the network's own reservation")
		})

		r.step("a change that needs a restart waits for consent", func(t *testing.T) {
			bridge := bridgeIndex()
			settings += "\ndomain = \"lab.test\"\nmode = \"route\""
			declare()
			plan := r.plan(r.config())
			assert.Equal(t, workspace.Actions{network: workspace.Update}, plan.Actions)
			assert.Contains(t, plan.Warnings.String(), "restart")

			r.undisturbed(func() { r.apply(r.config()) })
			assert.Equal(t, []string{"domain", "mode"}, pending())
			assert.Equal(t, bridge, bridgeIndex())
		})

		r.step("after the restart the guest is connected again", func(t *testing.T) {
			settings += "\nallow_restart = true"
			declare()
			r.undisturbed(func() { r.apply(r.config()) })

			assert.Empty(t, pending())
			assert.Equal(t, "route", r.network("lab").Forward.Mode)
			assert.Contains(t, r.virsh("net-dumpxml", "lab"), "10.17.3.51")
			assert.ElementsMatch(t, []string{"default", "lab"}, r.names("net-list", "--all"))
			r.awaitReachable(gateway)
		})

		r.step("a subnet that cannot start leaves the old one serving", func(t *testing.T) {
			r.others[network] = "name = \"lab\"\naddresses = [\"192.168.122.0/24\"]\nallow_restart = true"
			r.undisturbed(func() { require.Contains(t, r.applyFails(r.config()), "virbr0") })
			r.awaitReachable(gateway)
			declare()
			assert.Empty(t, r.plan(r.config()).Actions)
		})

		r.step("the guest follows to a new subnet", func(*testing.T) {
			settings, dhcp = "addresses = [\"10.17.4.0/24\"]\nallow_restart = true", ""
			r.nics = []string{onLab + `addresses = ["10.17.4.50"]`}
			declare()
			r.undisturbed(func() { r.apply(r.config()) })
			r.awaitAddress(r.macs()[0], "10.17.4.50")
			r.awaitReachable("10.17.4.1")
		})

		r.step("and to a network that is replaced", func(*testing.T) {
			r.undisturbed(func() { r.apply(r.config(), "-replace="+network) })
			r.awaitAddress(r.macs()[0], "10.17.4.50")
			r.awaitReachable("10.17.4.1")
		})

		r.step("destroy", func(*testing.T) {
			r.destroy()
			r.assertNothingLeft()
		})
	})
}
