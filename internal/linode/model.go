package linode

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"holdfast/internal/check"
	tf "holdfast/internal/tfserver"
)

type instanceModel struct {
	ID     tf.String          `tf:"id,computed" doc:"Id of the instance."`
	Label  tf.String          `tf:"label,filled" doc:"Name of the instance, unique in the account. Linode picks one by default."`
	Region tf.String          `tf:"region,required,replace" doc:"Region, such as us-east. A change replaces the instance."`
	Type   tf.String          `tf:"type" default:"g6-standard-1" doc:"Type, which sets memory, CPUs and the room for disks. It changes while the instance is off."`
	Tags   tf.List[tf.String] `tf:"tags,set,inherit" doc:"Tags. Letter case does not count."`

	Booted          tf.Bool   `tf:"booted,filled" doc:"Whether it runs. By default a new instance boots if it can, and then stays as it is found."`
	BootConfigLabel tf.String `tf:"boot_config_label,filled" doc:"Label of the config to run. Defaults to the one that it runs, and at first to the first."`
	AllowRestart    tf.Bool   `tf:"allow_restart,exact" doc:"Whether an apply may shut it down once and boot it again. Defaults to the provider's allow_restart."`
	AllowShrink     tf.Bool   `tf:"allow_shrink,exact" doc:"Whether an apply may make a disk smaller."`

	Image tf.String `tf:"image,adopt" doc:"Image from which Linode makes the disks and the config, in place of blocks. Another image replaces the instance."`
	deployment
	SwapSize   tf.Int  `tf:"swap_size,filled" doc:"With image: size of the swap disk in MB, or 0 for none. Linode's default is 512."`
	ResizeDisk tf.Bool `tf:"resize_disk,exact" doc:"With image: whether the main disk takes all the room that type and swap_size leave."`

	Disks    tf.List[diskBlock]      `tf:"disk,block,inherit" doc:"A disk, known by its label."`
	Configs  tf.List[configBlock]    `tf:"config,block,inherit" doc:"A configuration profile, known by its label."`
	Timeouts tf.Value[timeoutsBlock] `tf:"timeouts,block,exact" doc:"How long an apply may take."`

	Status           tf.String          `tf:"status,computed" doc:"Linode's status, such as running or offline."`
	PendingRestart   tf.List[tf.String] `tf:"pending_restart,computed" doc:"The arguments that wait for the next boot: config, boot_config_label or booted."`
	DiskIDs          tf.Map[tf.Int]     `tf:"disk_ids,computed" doc:"Ids of all its disks by label, with or without a block."`
	ConfigIDs        tf.Map[tf.Int]     `tf:"config_ids,computed" doc:"Ids of all its configs by label, with or without a block."`
	IPAddress        tf.String          `tf:"ip_address,computed" doc:"Its first public IPv4 address."`
	PrivateIPAddress tf.String          `tf:"private_ip_address,computed" doc:"Its first private IPv4 address, if it has one."`
	IPv4             tf.List[tf.String] `tf:"ipv4,set,computed" doc:"All its IPv4 addresses."`
	IPv6             tf.String          `tf:"ipv6,computed" doc:"Its IPv6 address, with a prefix length."`
}

type timeoutsBlock struct {
	Create tf.String `tf:"create,exact" doc:"Limit for making the instance, such as 30m. Defaults to 15m."`
	Update tf.String `tf:"update,exact" doc:"Limit for changing it. Defaults to 1h."`
	Delete tf.String `tf:"delete,exact" doc:"Limit for deleting it. Defaults to 10m."`
}

// The official provider's limits.
const (
	createTimeout = 15 * time.Minute
	updateTimeout = time.Hour
	deleteTimeout = 10 * time.Minute
)

// limit reads a timeout that has passed validation.
func limit(timeout tf.String, fallback time.Duration) time.Duration {
	parsed, _ := time.ParseDuration(check.Word(timeout))
	return cmp.Or(parsed, fallback)
}

func (m *instanceModel) id() int {
	id, _ := strconv.Atoi(m.ID.Get()) // No instance has the id 0.
	return id
}

// fromImage reports whether a configuration leaves the disks to Linode.
func (m *instanceModel) fromImage() bool { return m.Image.IsUnknown() || check.Word(m.Image) != "" }

// name is how messages call the instance.
func (m *instanceModel) name() string {
	if label := cmp.Or(m.Label.Get(), m.ID.Get()); label != "" {
		return fmt.Sprintf("instance %q", label)
	}
	return "the new instance"
}

// about puts the instance's name before an error.
func (m *instanceModel) about(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", m.name(), err)
}

func sameWord(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }

// trimmed returns the known elements of a list, without the space around them.
func trimmed(list tf.List[tf.String]) []string {
	elements := tf.Elements(list)
	for i := range elements {
		elements[i] = strings.TrimSpace(elements[i])
	}
	return elements
}
