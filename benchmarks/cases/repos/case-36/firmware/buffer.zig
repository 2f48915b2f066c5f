const capacity = 2000;

pub fn push(self: *Buffer, scan: Scan) void {
    self.items[self.next % capacity] = scan;
    self.next += 1;
}
