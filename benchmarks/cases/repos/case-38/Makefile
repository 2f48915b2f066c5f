release: controller.elf
	objcopy --only-keep-debug $< controller.sym
	strip -o controller.img $<
	publish-symbols controller.sym
