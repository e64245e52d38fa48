# Builds a guest that runs from its initramfs: busybox, qemu-ga and a few drivers.

recipe=$(dirname "$0")
. "$recipe/../lib.sh"

drivers=(
	virtio_pci virtio_console virtio_net virtio_blk virtio_scsi virtio_balloon
	sd_mod sr_mod ata_piix button evdev qemu_fw_cfg
)
# Loaded on demand, and only some kernels have them.
filesystems=(isofs 9p 9pnet_virtio)

depends_on() {
	apt-cache depends --important "$1" | awk -v pattern="$2" '$2 ~ pattern { print $2 }'
}

# Unpacked, not installed: the machine needs no second kernel and no guest agent.
kernel=$(depends_on "$(kernel_metapackage)" '^linux-image-[0-9]')
mapfile -t kernel_parts < <(depends_on "$kernel" '^linux-(modules|binary)-[0-9]')
apt-get download -q -o APT::Sandbox::User=root "$kernel" "${kernel_parts[@]}" busybox-static qemu-guest-agent
mkdir -p packages/usr/{bin,sbin,lib}
ln -s usr/bin usr/sbin usr/lib packages/
for deb in *.deb; do
	dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C packages
done
install -m 644 packages/boot/vmlinuz-* "$out/vmlinuz"

cp -r "$recipe/rootfs" root
chmod -R 755 root
mkdir -p root/{bin,dev,proc,sys,run,tmp,mnt,var/log}
ln -s /run root/var/run
cp packages/bin/busybox packages/sbin/qemu-ga root/bin/
for applet in $(root/bin/busybox --list); do
	[ -e "root/bin/$applet" ] || ln -s busybox "root/bin/$applet"
done
ldd root/bin/qemu-ga | grep -o '/[^ ]*' | xargs cp --dereference --parents -t root

release=$(basename packages/lib/modules/*)
modules=root/lib/modules/$release
mkdir -p "$modules"
depmod -b packages "$release"

# copy_modules copies what the named modules need, and prints it in load order.
copy_modules() {
	local file name
	{ modprobe -C /dev/null -d packages -S "$release" -qa --show-depends "$@" || true; } |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r file; do
			name=$(basename "${file%.ko*}").ko
			case $file in
			*.xz) xz -dc "$file" ;;
			*.zst) zstd -dc "$file" ;;
			*) cat "$file" ;;
			esac >"$modules/$name"
			# Checking type information and signatures takes longer than the loading itself.
			objcopy --remove-section .BTF "$modules/$name"
			echo "/lib/modules/$release/$name"
		done
}
copy_modules "${drivers[@]}" >root/etc/drivers
copy_modules "${filesystems[@]}" >/dev/null
cp packages/lib/modules/*/modules.{order,builtin*} "$modules"
depmod -b root "$release"
ln -s /bin/busybox root/sbin/modprobe

# Not compressed: an emulated CPU reads the extra bytes faster than it inflates them.
(cd root && find . | cpio --quiet -o -H newc -R 0:0) >"$out/initrd"
# Under emulation on a busy machine, a second CPU that starts with the kernel now and
# then loses its timer, which hangs the boot. So init starts the other CPUs.
echo "$fast_boot maxcpus=1" >"$out/cmdline"

make_boot_filesystem disk.raw
qemu-img convert -f raw -O qcow2 disk.raw "$out/disk.qcow2"
