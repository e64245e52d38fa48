# A data disk that outlives its VM.
#
#   echo data_gib=20 >>terraform.tfvars; tofu apply   grows it under the running guest
#   tofu apply -replace=libvirt_volume.os             makes a new VM around it
#   tofu destroy -target=libvirt_volume.os            removes the VM and keeps it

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
  description = "kvm, or qemu for software emulation."
  type        = string
  default     = "kvm"
}

variable "image" {
  description = "Path or URL of a bootable qcow2 image. Another image makes a new VM."
  type        = string
}

variable "data_gib" {
  description = "Size of the data disk in GiB. It can only grow."
  type        = number
  default     = 10
}

provider "libvirt" {
  uri = var.uri
}

resource "libvirt_volume" "os" {
  name   = "db-os.qcow2"
  source = var.image
}

resource "libvirt_volume" "data" {
  name = "db-data.qcow2"
  size = var.data_gib * 1024 * 1024 * 1024

  lifecycle {
    prevent_destroy = true
  }
}

resource "libvirt_domain" "db" {
  name   = "db"
  type   = var.type
  memory = 1024

  # Lets the guest flush its writes before the VM is replaced.
  graceful_destroy = true

  disk {
    volume_id = libvirt_volume.os.id
  }

  # Every VM finds it at /dev/disk/by-id/virtio-data.
  disk {
    volume_id = libvirt_volume.data.id
    serial    = "data"
  }

  network_interface {
    network_name = "default"
  }
}
