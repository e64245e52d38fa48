terraform {
  required_providers {
    libvirt = {
      source = "terraform.local/holdfast/libvirt"
    }
  }
}

variable "uri" {
  description = "The libvirt daemon to use."
  type        = string
  default     = "qemu:///system"
}

variable "type" {
  description = "qemu for software emulation, or kvm."
  type        = string
  default     = "qemu"
}

variable "image" {
  description = "Path or URL of a bootable qcow2 image."
  type        = string
}

variable "data_disks" {
  description = "Size in GiB of each data disk, by name. Add one or grow one: the guest keeps running."
  type        = map(number)
  default     = {}
}

provider "libvirt" {
  uri = var.uri
}

resource "libvirt_volume" "base" {
  name   = "demo-base.qcow2"
  source = var.image
}

resource "libvirt_volume" "os" {
  name           = "demo-os.qcow2"
  base_volume_id = libvirt_volume.base.id
}

resource "libvirt_volume" "data" {
  for_each = var.data_disks

  name = "demo-${each.key}.qcow2"
  size = each.value * 1024 * 1024 * 1024
}

resource "libvirt_domain" "demo" {
  name   = "demo"
  type   = var.type
  memory = 256

  disk {
    volume_id = libvirt_volume.os.id
  }

  dynamic "disk" {
    for_each = libvirt_volume.data
    content {
      volume_id = disk.value.id
    }
  }

  network_interface {
    network_name   = "default"
    wait_for_lease = true
  }
}

output "address" {
  value = libvirt_domain.demo.network_interface[0].addresses[0]
}
