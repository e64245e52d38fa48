variable "image" {}
variable "volumes" {}
variable "disks" {}

resource "libvirt_volume" "os" {
  name   = "os"
  source = var.image
}
resource "libvirt_volume" "data" {
  count = var.volumes
  name  = "data${count.index}"
  size  = 1048576
}
resource "libvirt_domain" "vm" {
  name   = "vm"
  type   = "qemu"
  memory = 192
  dynamic "disk" {
    for_each = concat([libvirt_volume.os], slice(libvirt_volume.data, 0, var.disks))
    content { volume_id = disk.value.id }
  }
  network_interface {
    network_name   = "default"
    wait_for_lease = true
  }
}
