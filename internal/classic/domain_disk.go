package classic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"holdfast/internal/check"
	"holdfast/internal/match"
	tf "holdfast/internal/tfserver"
)

type diskBlock struct {
	VolumeID    tf.String `tf:"volume_id" doc:"Id of a volume."`
	File        tf.String `tf:"file" doc:"Path of a file on the hypervisor. One that ends in .iso gets a CD-ROM drive."`
	URL         tf.String `tf:"url" doc:"URL of an image that QEMU reads over the network. One that ends in .iso gets a CD-ROM drive."`
	BlockDevice tf.String `tf:"block_device" doc:"Path of a block device on the hypervisor."`

	SCSI      tf.Bool   `tf:"scsi" default:"false" doc:"The same as bus = scsi."`
	Bus       tf.String `tf:"bus" doc:"virtio, scsi, sata, ide or usb. Defaults to virtio for hard disks."`
	WWN       tf.String `tf:"wwn,filled" doc:"World Wide Name of a SCSI disk: 16 hexadecimal digits. One is chosen by default."`
	Serial    tf.String `tf:"serial,filled" doc:"Serial number. One is chosen for a new hard disk by default."`
	Cache     tf.String `tf:"cache" doc:"Cache mode: none, writethrough, writeback, directsync, unsafe or default."`
	Discard   tf.String `tf:"discard" doc:"unmap to pass the guest's discards on, or ignore."`
	ReadOnly  tf.Bool   `tf:"readonly" doc:"Whether the guest may only read it."`
	Shareable tf.Bool   `tf:"shareable" doc:"Whether several guests may use it at once. It must be raw."`

	Target   tf.String `tf:"target,computed" doc:"The disk's name in the domain, such as vdb."`
	Boot     tf.Bool   `tf:"boot,computed" doc:"Whether it is the boot disk, whose removal replaces the domain."`
	Attached tf.Bool   `tf:"attached,computed" default:"true" doc:"Whether the domain has it. An apply puts it back."`
}

func (d diskBlock) sources() []check.Alternative {
	return []check.Alternative{check.Either("volume_id", d.VolumeID), check.Either("file", d.File), check.Either("url", d.URL), check.Either("block_device", d.BlockDevice)}
}

// source is what the disk is known by, and "" while that is unknown.
func (d diskBlock) source() string {
	if local := cmp.Or(d.VolumeID.Get(), d.File.Get(), d.BlockDevice.Get()); local != "" {
		return path.Clean(local)
	}
	if u := d.url(); u.Host != "" {
		return u.Scheme + "://" + strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443", "ftp": ":21"}[u.Scheme]) + u.Path
	}
	return ""
}

func (d diskBlock) url() *url.URL {
	parsed, err := url.Parse(d.URL.Get())
	if err != nil {
		return &url.URL{}
	}
	return parsed
}

func (d diskBlock) isCDROM() bool {
	return strings.EqualFold(path.Ext(cmp.Or(d.File.Get(), d.url().Path)), ".iso")
}

// chosenBus is "" for a CD-ROM drive that may be on any.
func (d diskBlock) chosenBus() string {
	switch {
	case d.SCSI.Get():
		return "scsi"
	case d.isCDROM():
		return check.Word(d.Bus)
	default:
		return cmp.Or(check.Word(d.Bus), "virtio")
	}
}

func (d diskBlock) takesWWN() bool { return d.chosenBus() == "scsi" || d.chosenBus() == "ide" }

var (
	wwnPattern    = regexp.MustCompile(`^(?i)(0x)?[0-9a-f]{16}$`)
	serialPattern = regexp.MustCompile(`^[A-Za-z0-9_ .+-]{1,36}$`)
)

func sameWWN(a, b string) bool {
	return strings.TrimPrefix(strings.ToLower(a), "0x") == strings.TrimPrefix(strings.ToLower(b), "0x")
}

func validateDisks(disks []diskBlock, problems *tf.Problems) {
	for i, d := range disks {
		at := tf.Index("disk", i)
		problems.Check(at, check.ExactlyOne(d.sources()...))
		problems.Check(at+".file", check.Absolute(d.File))
		problems.Check(at+".block_device", check.Absolute(d.BlockDevice))
		problems.Check(at+".url", d.checkURL())
		problems.Check(at+".bus", check.Choice(d.Bus, "virtio", "scsi", "sata", "ide", "usb"))
		problems.Check(at+".wwn", check.Pattern(d.WWN, wwnPattern, "a WWN of 16 hexadecimal digits, such as 5000c500a1b2c3d4"))
		problems.Check(at+".serial", check.Pattern(d.Serial, serialPattern, "a serial of up to 36 letters, digits, spaces and _.+-"))
		problems.Check(at+".cache", check.Choice(d.Cache, "default", "none", "writethrough", "writeback", "directsync", "unsafe"))
		problems.Check(at+".discard", check.Choice(d.Discard, "unmap", "ignore"))
		if d.SCSI.Get() && cmp.Or(check.Word(d.Bus), "scsi") != "scsi" {
			problems.Addf(at+".bus", "bus %q conflicts with scsi = true; leave one out", d.Bus.Get())
		}
		if d.isCDROM() && check.Word(d.Bus) == "virtio" {
			problems.Addf(at+".bus", "virtio has no CD-ROM drives; use scsi")
		}
		if d.WWN.Get() != "" && !d.takesWWN() && !d.SCSI.IsUnknown() && !d.Bus.IsUnknown() {
			problems.Addf(at+".wwn", "only SCSI and IDE disks have a wwn; set scsi = true, or use serial")
		}
		if j := slices.IndexFunc(disks[:i], func(other diskBlock) bool { return d.source() != "" && d.source() == other.source() }); j >= 0 {
			problems.Addf(at, "%s is already disk[%d]; a domain can have it only once", d.source(), j)
		}
	}
}

// checkURL does not repeat the URL, which may hold a password.
func (d diskBlock) checkURL() error {
	switch u := d.url(); {
	case d.URL.Get() == "":
		return nil
	case u.Scheme == "" || u.Host == "":
		return errors.New("it is not a URL such as http://host/image.iso")
	case u.User != nil:
		return fmt.Errorf("libvirt takes no credentials in a disk's URL; copy the image from %s into a libvirt_volume instead", u.Host)
	default:
		return nil
	}
}

func sameDisk(a, b diskBlock) bool {
	return a.source() != "" && a.source() == b.source() && a.isCDROM() == b.isCDROM()
}

// bootDisk returns the disk that the domain was made to boot from, or nil.
func (m *domainModel) bootDisk() *diskBlock {
	for i, d := range m.Disks.Get() {
		if d.Boot.Or(!d.isCDROM()) {
			return &m.Disks.Get()[i]
		}
	}
	return nil
}

func planDisks(ctx context.Context, c *tf.Change[domainModel]) {
	if c.Prior == nil {
		return
	}
	if c.Config.Disks.IsUnknown() {
		// Replacing the domain on a guess would be worse than an apply that stops.
		if boot := c.Prior.bootDisk(); boot != nil {
			tf.Warn(ctx, "The disks are not known until apply", fmt.Sprintf("This plan takes it that domain %q keeps its boot disk, %s. "+
				"If it does not, the apply fails and leaves the domain as it is; plan with -replace for the domain then.", c.Prior.Name.Get(), boot.source()))
		}
		return
	}
	configured := c.Config.Disks.Get()
	priors, gone := match.Pairs(configured, c.Prior.Disks.Get(), sameDisk)
	if slices.Contains(gone, c.Prior.bootDisk()) {
		c.Replace("disk")
	}
	mayMove := c.Planned.Machine.Get() != c.Prior.Machine.Get() || c.Planned.stylesheetText() != c.Prior.stylesheetText() || c.Planned.stylesheetIsUnknown()
	planned := make([]diskBlock, len(configured))
	for i, prior := range priors {
		planned[i] = tf.Propose(configured[i], prior)
		switch {
		case prior != nil:
			planned[i].carryOver(prior, mayMove)
		case configured[i].source() == "" && len(gone) > 0:
			planned[i] = tf.ProposeUndecided(configured[i])
		}
	}
	c.Planned.Disks.Set(planned)
}

// carryOver keeps what is only spelled differently, and gives up what a move to
// another bus changes. One may also follow from other settings of the domain.
func (d *diskBlock) carryOver(prior *diskBlock, mayMove bool) {
	if d.url().RawQuery == prior.url().RawQuery {
		d.VolumeID, d.File, d.URL, d.BlockDevice = prior.VolumeID, prior.File, prior.URL, prior.BlockDevice
	}
	d.WWN.KeepIf(prior.WWN, sameWWN)
	d.Cache.KeepIf(prior.Cache, strings.EqualFold)
	d.Discard.KeepIf(prior.Discard, strings.EqualFold)
	if !d.SCSI.IsUnknown() && !d.Bus.IsUnknown() && d.chosenBus() == prior.chosenBus() {
		d.SCSI, d.Bus = prior.SCSI, prior.Bus
	} else {
		mayMove = true
		if !d.WWN.Configured() {
			d.WWN.SetUnknown()
		}
	}
	if mayMove || !prior.Attached.Or(true) {
		d.Target.SetUnknown()
	}
}
