package e2e

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"holdfast/internal/wire"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sourcedVolume declares a volume whose label is its name.
func sourcedVolume(name, source string, more ...string) string {
	return fmt.Sprintf("resource \"libvirt_volume\" %[1]q {\nname = %[1]q\nsource = %q\n%s\n}\n", name, source, strings.Join(more, "\n"))
}

func (l *lab) assertVolumeHolds(name string, content []byte) {
	l.t.Helper()
	stored := l.readHostFile(imagesDir + "/" + name)
	assert.Equal(l.t, sha256.Sum256(content), sha256.Sum256([]byte(stored)), "volume %s has %d bytes that are not the %d wanted", name, len(stored), len(content))
}

// inModule runs a shell script beside the configuration.
func (l *lab) inModule(script string) {
	l.t.Helper()
	cmd := exec.CommandContext(l.t.Context(), "sh", "-ec", script)
	cmd.Dir = l.workspace.Dir
	output, err := cmd.CombinedOutput()
	require.NoError(l.t, err, "%s", output)
}

func (l *lab) moduleFile(name string) []byte {
	l.t.Helper()
	content, err := os.ReadFile(filepath.Join(l.workspace.Dir, name))
	require.NoError(l.t, err)
	return content
}

// imageServer serves the module's files: as they are, and under /stream/ with no
// length and no ranges. A test adds its own routes.
func (l *lab) imageServer() (routes *http.ServeMux, url string) {
	routes = http.NewServeMux()
	routes.Handle("/", http.FileServer(http.Dir(l.workspace.Dir)))
	routes.HandleFunc("/stream/{name}", func(w http.ResponseWriter, r *http.Request) {
		content, err := os.ReadFile(filepath.Join(l.workspace.Dir, r.PathValue("name")))
		assert.NoError(l.t, err)
		_ = http.NewResponseController(w).Flush()
		_, _ = w.Write(content)
	})
	server := httptest.NewServer(routes)
	l.t.Cleanup(server.Close)
	return routes, server.URL
}

func TestFaultImagesAsTheyArePublished(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		raw := slices.Concat(randomImage(mib/2), make([]byte, 3*mib), randomImage(mib/2))
		l.writeFile("raw", string(raw))
		l.inModule(`
			qemu-img convert -f raw -O qcow2 raw qcow2
			gzip -k qcow2; xz -k qcow2; bzip2 -k qcow2; zstd -q qcow2; gzip -k raw
			cp qcow2.xz misnamed.iso
			mkdir 'my images'; cp qcow2 'my images/débian 12.img'
			{ cat ` + tinyGuest.Initrd + `; echo 070701 and a second archive; } >initrd`)
		qcow2 := l.moduleFile("qcow2")

		routes, url := l.imageServer()
		routes.Handle("/latest", http.RedirectHandler("/stream/qcow2", http.StatusFound))
		var requests atomic.Int32
		var resumed atomic.Bool
		routes.HandleFunc("/flaky", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("ETag", `"1"`)
			switch requests.Add(1) {
			case 1:
				w.WriteHeader(http.StatusServiceUnavailable)
			case 2:
				w.Header().Set("Content-Length", strconv.Itoa(len(qcow2)))
				_, _ = w.Write(qcow2[:len(qcow2)/2])
			default:
				resumed.Store(r.Header.Get("Range") != "")
				http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(qcow2))
			}
		})

		sources := map[string]string{
			"redirected": url + "/latest",
			"flaky":      url + "/flaky",
			"gzip":       url + "/qcow2.gz",
			"xz":         url + "/stream/qcow2.xz",
			"bzip2":      url + "/qcow2.bz2",
			"zstd":       "qcow2.zst",
			"misnamed":   url + "/misnamed.iso",
			"relative":   "./my images/débian 12.img",
			"file_url":   "file://" + l.workspace.Dir + "/my%20images/d%C3%A9bian%2012.img",
			"spaced_url": url + "/my images/débian 12.img",
		}
		config := sourcedVolume("checked", url+"/qcow2.xz", fmt.Sprintf(`source_checksum = "sha256:%x"`, sha256.Sum256(l.moduleFile("qcow2.xz")))) +
			sourcedVolume("raw", url+"/stream/raw.gz") +
			sourcedVolume("initrd", "initrd") +
			sourcedVolume("larger", url+"/qcow2.gz", "size = 64 * local.mib") + `
			resource "libvirt_volume" "accented" {
			  name   = "débian 12 & co.qcow2"
			  source = "qcow2"
			}
			`
		for name, source := range sources {
			l.writeFile(name+".tf", sourcedVolume(name, source))
		}
		l.apply(config)

		for name := range sources {
			l.assertVolumeHolds(name, qcow2)
			assert.Equal(t, "qcow2", l.volume("default", name).Target.Format.Type, name)
		}
		l.assertVolumeHolds("checked", qcow2)
		l.assertVolumeHolds("débian 12 & co.qcow2", qcow2)
		l.assertVolumeHolds("raw", raw)
		l.assertVolumeHolds("initrd", l.moduleFile("initrd"))
		assert.EqualValues(t, 64*mib, l.volume("default", "larger").Capacity.Value)
		assert.True(t, resumed.Load(), "the cut download was not resumed")

		l.destroy()
		l.assertNothingLeft()
	})
}

func TestFaultBadImagesLeaveNothing(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		l.writeFile("raw", string(randomImage(2*mib)))
		l.writeFile("login.html", "<!DOCTYPE html><html><body>Sign in</body></html>")
		l.inModule(`
			qemu-img convert -f raw -O qcow2 raw qcow2
			head -c 1000000 qcow2 >short
			gzip <qcow2 | head -c 1000000 >short.gz
			qemu-img create -q -f qcow2 -F raw -b "$PWD/raw" backed; gzip -k backed
			qemu-img create -q -f qcow2 -o data_file="$PWD/data" split 1M`)
		_, url := l.imageServer()

		cases := []struct{ source, more, want string }{
			{url + "/stream/short", "", "cut short"},
			{url + "/stream/short.gz", "", "cut short"},
			{url + "/qcow2", `source_checksum = "sha256:` + strings.Repeat("0", 64) + `"`, "its checksum is"},
			{url + "/backed", "", "a backing file"},
			{url + "/backed.gz", "", "a backing file"},
			{url + "/split", "", "data file"},
			{url + "/login.html", "", "HTML page"},
			{url + "/absent", "", "404"},
			{"absent.img", "", "nor is it a volume on the hypervisor"},
			{url + "/qcow2", `format = "raw"`, "is a qcow2 image, not raw"},
			{url + "/stream/raw", "size = local.mib", "raise size"},
		}
		var config strings.Builder
		for i, c := range cases {
			config.WriteString(sourcedVolume(fmt.Sprint("v", i), c.source, c.more))
		}
		errors := l.applyFails(config.String())
		for i, c := range cases {
			assert.Regexp(t, fmt.Sprintf(`"v%d".*%s`, i, c.want), errors)
		}
		l.assertNothingLeft()
	})
}

func TestFaultImageOnTheHypervisorIsCopiedThere(t *testing.T) {
	oneCLI(t, func(_ *testing.T, l *lab) {
		image := randomImage(mib)
		l.writeHostFile(imagesDir+"/only-there.img", string(image))

		l.apply(sourcedVolume("copy", imagesDir+"/only-there.img"))
		l.assertVolumeHolds("copy", image)

		l.destroy()
		l.assertVolumeHolds("only-there.img", image)
	})
}

func TestFaultUploadsStaySparseAndLogProgress(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		l.writeFile("data", string(randomImage(mib)))
		l.inModule(`
			truncate -s 4G holes
			dd if=data of=holes bs=1M seek=2048 conv=notrunc status=none
			{ cat data; head -c 63M /dev/zero; } | zstd -q >zeros.zst`)
		_, url := l.imageServer()
		log := l.traceLog()

		l.apply(sourcedVolume("holes", "holes") + sourcedVolume("zeros", url+"/stream/zeros.zst"))

		for name, size := range map[string]int64{"holes": 4 * gib, "zeros": 64 * mib} {
			info, err := os.Stat(l.host.Path(imagesDir + "/" + name))
			require.NoError(t, err)
			assert.Equal(t, size, info.Size(), name)
			assert.Less(t, info.Sys().(*syscall.Stat_t).Blocks*512, int64(2*mib), name)
			reports := regexp.MustCompile("Uploading.*"+name).FindAllString(log(), -1)
			assert.GreaterOrEqual(t, len(reports), 2, "reports on %s, at its start and its end", name)
		}
		l.onHost(fmt.Sprintf("cmp -n 1M %s/data %s/holes 0 2G", l.workspace.Dir, imagesDir))
	})
}

func TestFaultPoolIsFull(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		const dir = poolsDir + "/small"
		l.onHost("mkdir -p " + dir + "; mount -t tmpfs -o size=4m tmpfs " + dir)
		l.writeFile("large", string(randomImage(6*mib)))
		l.writeFile("medium", string(randomImage(3*mib)))
		_, url := l.imageServer()
		relay := l.relay()
		const inPool = "pool = libvirt_pool.small.name"
		pool := directoryPool("small", dir)
		fill := func() { _, _ = l.host.Run(t.Context(), "dd", "if=/dev/zero", "of="+dir+"/.filler") } // It ends by failing.

		assert.Contains(t, l.applyFails(pool+sourcedVolume("v", url+"/stream/large", inPool)), `pool "small" has free`)
		assert.Empty(t, l.onHost("ls "+dir))

		// The room goes while the image is on its way: at its start, and just before its end.
		for _, packet := range []int{1, 13} {
			relay.arm(nthPacket(packet, wire.Stream, wire.VolumeUpload), func(rpcPacket) { fill() })
			assert.Contains(t, l.applyFails(pool+sourcedVolume("v", "medium", inPool)), `pool "small" has room`)
			assert.Empty(t, l.onHost("rm "+dir+"/.filler; ls "+dir))
		}

		withSeed := func(text string) string {
			return pool + sourcedVolume("v", "medium", inPool) +
				fmt.Sprintf("resource \"libvirt_cloudinit_disk\" \"seed\" {\nname = \"seed\"\n%s\nuser_data = %q\n}\n", inPool, text)
		}
		l.apply(withSeed("short"))
		fill()
		assert.Regexp(t, `volume "blank".*No space left`, l.applyFails(withSeed("short")+blankIn("blank", inPool)))
		grown := withSeed(strings.Repeat("long ", 100_000))
		assert.Regexp(t, `volume "seed".*pool "small" has free`, l.applyFails(grown))
		assert.Equal(t, "v", l.onHost("ls "+dir))

		l.onHost("rm " + dir + "/.filler")
		l.apply(withSeed("longer") + blankIn("blank", inPool))
		fill()
		l.destroy()
		assert.Equal(t, ".filler", l.onHost("ls -A "+dir))
	})
}
