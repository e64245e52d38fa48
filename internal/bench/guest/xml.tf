variable "image" {}
variable "volumes" {}
variable "disks" {}

resource "libvirt_volume" "os" {
  name   = "os"
  pool   = "default"
  target = { format = { type = "qcow2" } }
  create = { content = { url = var.image } }
}
resource "libvirt_volume" "data" {
  count    = var.volumes
  name     = "data${count.index}"
  pool     = "default"
  capacity = 1048576
  target   = { format = { type = "qcow2" } }
}
resource "libvirt_domain" "vm" {
  name        = "vm"
  type        = "qemu"
  memory      = 192
  memory_unit = "MiB"
  running     = true
  os          = { type = "hvm" }
  features    = { acpi = true }
  devices = {
    disks = [for i, volume in concat([libvirt_volume.os], slice(libvirt_volume.data, 0, var.disks)) : {
      driver = { type = "qcow2" }
      source = { file = { file = volume.path } }
      target = { dev = "vd${substr("abcdefghijklmnopqrstuvwxyz", i, 1)}", bus = "virtio" }
    }]
    channels   = [{ source = { unix = {} }, target = { virt_io = { name = "org.qemu.guest_agent.0" } } }]
    interfaces = [{ model = { type = "virtio" }, source = { network = { network = "default" } }, wait_for_ip = { source = "lease" } }]
  }
}
