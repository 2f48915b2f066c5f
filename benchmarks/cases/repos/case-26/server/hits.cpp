bool hits(const Shell& shell, const Ship& ship, float dt) {
    // Swept along the whole step, so that a fast shell cannot pass through.
    return intersects(Segment{shell.position, shell.position + shell.velocity * dt}, ship.hull);
}
