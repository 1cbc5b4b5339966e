"""Asks the driver what runs through pipelines assume, in the kernel of recorded_cluster.cu.

Each trial has a cluster to itself, and notes whether its assumption held. A guard stands on every
retry loop, so no call can spin."""

import time

from calls import BAR, BRA, SIZE, STG, busy_sms, call, code, look, note, until

CLUSTER_WAIT, TRY_WAIT, HGMMA = 0xDC7, 0x5A7, 0x9F0
UNIFORM_REGISTERS, MOST_ROUNDS = 63, 12


class Places:
    def __init__(self):
        found = code()

        def having(opcode):
            return [address for address in found if found[address] == opcode]

        self.cluster_wait = having(CLUSTER_WAIT)[0]
        self.past_cluster_wait = self.cluster_wait + 2 * SIZE
        self.copy_wait, self.peer_wait, *retries = having(TRY_WAIT)
        self.guards = [address + SIZE for address in retries]
        self.sync, self.arrive = having(BAR)
        self.multiply, self.store = having(HGMMA)[0], having(STG)[0]
        self.dead_end = having(BRA)[-1]


class Tile:
    """Its warps are named by their positions."""

    def __init__(self, sm):
        self.sm = sm
        # The thread index of lane 0 is at byte 48.
        self.slots = sorted(look(sm), key=lambda slot: call("warp_state", 0, sm, slot)[6] % 2**32)
        self.index = call("block_index", 0, sm, self.slots[0])[0] % 2**32

    def places(self):
        found = look(self.sm)
        return [found.get(slot) for slot in self.slots]

    def run(self, pc, warps=range(4)):
        until(self.sm, [self.slots[warp] for warp in warps], pc)

    def bring(self, pc, warps=range(4)):
        for _ in range(MOST_ROUNDS):
            places = self.places()
            if not (behind := [warp for warp in warps if places[warp] != pc]):
                return True
            self.run(pc, behind)
        return False


def assume(text, holds):
    note(f"{'holds' if holds else 'FAILS'}: {text}")


def to_mbarriers(tile, peer, at):
    for each in (tile, peer):
        each.bring(at.cluster_wait)
    for each in (tile, peer):
        each.bring(at.copy_wait)


def to_barrier(tile, peer, at):
    to_mbarriers(tile, peer, at)
    tile.bring(at.arrive, [0])
    tile.bring(at.sync, [1, 2])


def cluster_barrier(tile, peer, at):
    call("set_breakpoint", 0, at.past_cluster_wait)
    for _ in range(3):
        tile.run(at.dead_end)
    waits = set(tile.places()) <= {at.cluster_wait, at.cluster_wait + SIZE}
    assume("a warp stays at a cluster barrier that is shut, short of a trap past it", waits)
    call("unset_breakpoint", 0, at.past_cluster_wait)
    assume("a suspended tile's arrivals count", peer.bring(at.past_cluster_wait))
    assume("a warp runs once the cluster barrier has opened", tile.bring(at.past_cluster_wait))


def mbarriers(tile, peer, at):
    for each in (tile, peer):
        each.bring(at.cluster_wait)
    assume("a copy ends although its SM is stopped again and again", tile.bring(at.peer_wait))
    for _ in range(MOST_ROUNDS):
        tile.run(at.dead_end)
    assume("a guard stops a warp that waits for an mbarrier", at.guards[1] in tile.places())
    peer.bring(at.copy_wait)
    time.sleep(0.1)
    assume("an arrival reaches the mbarrier of a suspended tile", tile.bring(at.arrive, [0]))


def held_at_barrier(tile, peer, at):
    to_mbarriers(tile, peer, at)
    tile.bring(at.arrive, [0])
    call("set_breakpoint", 0, at.sync)
    for warp in (1, 2):
        for _ in range(3):
            if tile.places()[warp] != at.sync:
                tile.run(at.dead_end, [warp])
    call("unset_breakpoint", 0, at.sync)
    assume("a trap on a barrier stops a warp before it", tile.places()[1:3] == [at.sync] * 2)
    assume("a warp passes bar.arrive alone", tile.bring(at.arrive + SIZE, [0]))
    assume("held warps pass a barrier together", tile.bring(at.sync + SIZE, [1, 2]))
    assume("they can run on afterwards", tile.bring(at.store))


def past_barrier(tile, peer, at):
    to_barrier(tile, peer, at)
    tile.bring(at.arrive + SIZE, [0])
    tile.bring(at.sync + SIZE, [1, 2])


def split_warpgroup(tile, peer, at):
    past_barrier(tile, peer, at)
    tile.run(at.store, [0, 1, 2])
    assume("warps that ran ahead of their warpgroup can run again", tile.bring(at.store))


def registers(tile, peer, at):
    past_barrier(tile, peer, at)
    tile.bring(at.multiply)
    slot = tile.slots[0]
    count = call("warp_resources", 0, tile.sm, slot)[0] >> 32
    general = call("read_registers", 0, tile.sm, slot, 0, 0, count)
    assume("all of a warp's registers can be read after setmaxnreg", general)
    uniform = call("read_uniform_registers", 0, tile.sm, slot, 0, UNIFORM_REGISTERS)
    assume("all uniform registers can be read in one call", uniform)


def try_each(*trials):
    at = Places()
    tiles = sorted(map(Tile, busy_sms()), key=lambda tile: tile.index)
    for guard in at.guards:
        call("set_breakpoint", 0, guard)
    for trial, tile, peer in zip(trials, tiles[::2], tiles[1::2], strict=False):
        note(f"trial {trial.__name__}")
        trial(tile, peer, at)
    for guard in at.guards:
        call("unset_breakpoint", 0, guard)


def cluster_waits():
    try_each(cluster_barrier, mbarriers)


def pipeline_barriers():
    try_each(held_at_barrier, split_warpgroup, registers)
