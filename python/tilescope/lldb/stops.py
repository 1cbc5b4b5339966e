"""Tells the core of the program's stops, and moves the program for it.

The runtime calls by stopping itself with a signal (emulator/device/signalling.h), which a stop hook
answers. LLDB runs no hook after Ctrl-C or an exit, so each command first catches up.
"""

from __future__ import annotations

import contextlib
import os
import re
import signal
import threading
import time
from typing import Callable, Iterator

import lldb

from tilescope import _core
from tilescope.lldb import emulation, session
from tilescope.lldb.cpu import Cpu, symbol_address

_HOOK = "tilescope.lldb.commands.StopHook"
_CALL_TO_STOP, _CALL_AT_EXIT = 1, 2
_SECONDS_BETWEEN_LOOKS = 0.05
_SECONDS_FOR_LLDB_TO_PRINT = 0.1

# The core is for one thread at a time. A thread that waits for the program lends it out.
core_lock = threading.RLock()


def _signal_of(thread: lldb.SBThread) -> str | None:
    if thread.GetStopReason() != lldb.eStopReasonSignal:
        return None
    signals = thread.GetProcess().GetUnixSignals()
    return str(signals.GetSignalAsCString(thread.GetStopReasonDataAtIndex(0)))


def _has_reason(thread: lldb.SBThread) -> bool:
    return thread.GetStopReason() not in (lldb.eStopReasonNone, lldb.eStopReasonInvalid)


def _was_asked_for(process: lldb.SBProcess, stop: int) -> bool:
    event = process.GetStopEventForStopID(stop)
    return bool(event.IsValid() and lldb.SBProcess.GetInterruptedFromEvent(event))


def _other_hooks() -> list[str]:
    listing = session.attempt("target stop-hook list").GetOutput() or ""
    hooks = re.findall(r"(?ms)^Hook: (\d+)\n\s+State: enabled\n(.*?)(?=^Hook: |\Z)", listing)
    return [number for number, details in hooks if "tilescope" not in details]


class Reason:
    """A thread plan, since only one can word a stop. It runs a nop of the runtime's."""

    words = ""

    def __init__(
        self, plan: lldb.SBThreadPlan, arguments: object, namespace: object = None
    ) -> None:
        self._plan, self._words = plan, Reason.words
        plan.SetStopOthers(True)

    def explains_stop(self, event: lldb.SBEvent) -> bool:
        return True

    def should_step(self) -> bool:
        return True

    def should_stop(self, event: lldb.SBEvent) -> bool:
        self._plan.SetPlanComplete(True)
        return True

    def stop_description(self, stream: lldb.SBStream) -> None:
        stream.Print(self._words)


def _set_pc(thread: lldb.SBThread, pc: int | None) -> None:
    thread.GetFrameAtIndex(0).SetPC(pc)


def _give_reason(caller: lldb.SBThread, words: str) -> bool:
    """Says whether the program must resume for that. It stops again at once, and nothing moves."""
    process, known, shown = session.process(), session.inferior(), session.thread()
    nop, pc = symbol_address("tilescope_stop"), caller.GetFrameAtIndex(0).GetPC()
    process.SetSelectedThread(caller)
    session.attempt("thread plan discard 1")  # A step would overrule the plan.
    known.undo.callback(process.SetSelectedThread, shown)
    known.undo.callback(_set_pc, caller, pc)
    _set_pc(caller, nop)
    for each in process:
        if each != caller and not each.IsSuspended():
            each.Suspend()
            known.undo.callback(each.Resume)
    Reason.words = words
    error = caller.StepUsingScriptedThreadPlan(f"{__name__}.Reason", False)
    known.is_giving_reason = error.Success()
    if not known.is_giving_reason:
        known.undo.close()
    return known.is_giving_reason


def _is_trapped(thread: lldb.SBThread) -> bool:
    trap = session.inferior().trap
    return bool(trap) and _signal_of(thread) == "SIGILL" and thread.frame[0].GetPC() == trap


def _hold() -> None:
    signals = session.process().GetUnixSignals()
    was_suppressed = signals.GetShouldSuppress(signal.SIGILL)
    session.inferior().undo.callback(signals.SetShouldSuppress, signal.SIGILL, was_suppressed)
    signals.SetShouldSuppress(signal.SIGILL, True)
    _core.hold()


class Stops(Cpu):
    def __init__(self) -> None:
        self.signal: str | None = None
        self._stays = True
        self.is_in_hook = False
        self._muted_hooks: list[str] = []
        self._mover: threading.Thread | None = None
        self.may_wait = True
        self._wants_resume = False

    def was_interrupted(self) -> bool:
        return self.signal in ("SIGINT", "SIGSTOP")

    def stop_signal(self) -> str | None:
        return self.signal

    def fault_address(self) -> int:
        words = session.thread().GetStopDescription(256) or ""
        found = re.search(r"fault address[:=] ?(0x[0-9a-f]+)", words)
        return int(found[1], 16) if found else 0

    def pass_faults(self, is_on: int) -> None:
        signals = session.process().GetUnixSignals()
        signals.SetShouldStop(signal.SIGSEGV, not is_on)
        signals.SetShouldNotify(signal.SIGSEGV, not is_on)
        signals.SetShouldSuppress(signal.SIGSEGV, False)

    def before_debug_state(self) -> None:
        """For the host to tidy its breakpoints."""

    def stays_for_catches(self) -> bool:
        """For the host to test them, and to run their commands."""
        return True

    def resume(self) -> None:
        process, runner = session.process(), self.selected_thread()
        with contextlib.ExitStack() as undo:
            for each in process:
                if each.GetThreadID() != runner and not each.IsSuspended():
                    each.Suspend()
                    undo.callback(each.Resume)
            self.move(process.Continue)

    def step_over(self) -> None:
        self.move(lambda: session.thread().StepOver(lldb.eAllThreads))

    def move(self, how: Callable[[], object]) -> None:
        """Returns when the program has stopped again, and the core knows of it."""
        if not self.may_wait:
            self._wants_resume = True
            raise ValueError("The program is inside the emulator. `continue`, or use `tile focus`.")
        process = session.process()
        # Inside a script's command Ctrl-C only raises a flag, which no other thread can see.
        outer, self._mover = self._mover, threading.Thread(target=how)
        mover, was_asked = self._mover, session.debugger.InterruptRequested()
        try:
            with session.waiting_for_stops():
                mover.start()
                while mover.is_alive():
                    mover.join(_SECONDS_BETWEEN_LOOKS)
                    # The flag stays up, so after one Ctrl-C the program gets a second to settle.
                    if was_asked and mover.is_alive():
                        mover.join(1)
                    if mover.is_alive() and (was_asked or session.is_interrupted()):
                        process.SendAsyncInterrupt()
                        was_asked = True
        finally:
            self._mover = outer
        self.catch_up()

    @contextlib.contextmanager
    def entered(self, target: lldb.SBTarget | None = None) -> Iterator[None]:
        """All ways into the core pass through here."""
        is_lent = threading.current_thread() is self._mover
        with contextlib.ExitStack() as held:
            if not is_lent:
                held.enter_context(core_lock)
            outer = session.stopped_target
            session.stopped_target = outer if target is None else target
            try:
                self.forget_registers()
                self._notice_program()
                yield
            finally:
                session.stopped_target = outer

    def _notice_program(self) -> None:
        session.end_deleted_inferiors()
        process, known = session.process(), session.inferior()
        run = process.GetUniqueID() if process.is_alive else 0
        if run != known.run:
            if known.run and not known.is_exiting:
                _core.notify("dropped")
            known.run, known.handled_stop, known.modules, known.is_exiting = run, -1, 0, False
            known.trap, known.is_giving_reason = 0, False
            known.undo.pop_all()
            known.seen_functions.clear()
            if run and self.is_emulated():
                # A step must break at return addresses, which is how the runtime knows of it.
                session.run("settings set target.use-fast-stepping false")
                look = self._look_for_interrupts
                threading.Thread(target=look, args=(process,), daemon=True).start()
        modules = session.target().GetNumModules()
        if modules != known.modules and not process.is_running:
            known.modules = modules
            _core.notify("code")

    def _take_call(self) -> int:
        address = symbol_address("tilescope_signalling")
        if address is None:
            return 0
        is_wanted, call = self.read_memory(address, 2)
        if call or not is_wanted:
            self.write_memory(address, b"\1\0")
        return call

    def catch_up(self, may_go_on: bool = False) -> bool:
        """Handles the latest stop, once. Says whether the user should see it."""
        self._notice_program()
        process = session.process()
        if process.GetState() != lldb.eStateStopped or not self.is_emulated():
            return True
        known = session.inferior()
        emulation.keep_watchpoints_to_tiles()
        if not known.is_exiting and known.handled_stop != process.GetStopID():
            known.handled_stop = process.GetStopID()
            self._stays = True
            self._stays = self._handle_stop(may_go_on)
        return self._stays

    def _handle_stop(self, may_go_on: bool) -> bool:
        process, known = session.process(), session.inferior()
        known.undo.close()
        self.forget_registers()
        if known.is_giving_reason:
            known.is_giving_reason = False
            _core.notify("stopped")
            return True
        call = self._take_call()
        stopped = [each for each in process if _has_reason(each)]
        callers = [each for each in stopped if call and _signal_of(each) == "SIGSTOP"]
        trapped = [each for each in stopped if _is_trapped(each)]
        others = [each for each in stopped if each not in callers + trapped]
        if stopped and session.thread() not in (others or stopped):
            process.SetSelectedThread((others or stopped)[0])
        self.signal = _signal_of(session.thread())
        if trapped:
            _hold()
            if not others:
                self.signal = None
                if may_go_on:
                    return False
        if call == _CALL_AT_EXIT:
            _core.notify("gone")
            known.is_exiting = True
            return bool(others)
        emulation.avoid_stubs()
        if may_go_on and not call and others and all(map(emulation.is_at_stub, others)):
            return False
        if call and may_go_on and not others:
            self.signal = None
        if call:
            self.before_debug_state()
            if _core.runtime_stopped():
                words, stop = _core.stop_words(), process.GetStopID()
                self.signal = _signal_of(session.thread()) if others else None
                if _core.accept_stop(True) and not self.stays_for_catches() and may_go_on:
                    return bool(others)
                # A catch's commands may have moved the program.
                may_word = may_go_on and callers and process.GetStopID() == stop
                if may_word and _give_reason(callers[0], words):
                    return False
            elif may_go_on and not others:
                return False
        # LLDB would finish an interrupted step later, in whichever thread then has the CPU.
        if call or _core.current_fiber():
            session.attempt("thread plan discard 1")
        else:
            emulation.skip_launch_code()
        _core.notify("stopped")
        return True

    def hook(self, target: lldb.SBTarget, sink: Callable[[str], object]) -> bool:
        with self.entered(target), session.writing_to(sink):
            self.is_in_hook = True
            try:
                stays = self.catch_up(may_go_on=True)
            finally:
                self.is_in_hook = False
            # Ctrl-C ends a command that waits, unless the program is about to stop with a reason.
            # Nothing here may resume it, because that command holds LLDB's lock.
            if session.debugger.InterruptRequested() and not session.inferior().is_giving_reason:
                stays = True
            self._mute_other_hooks(not stays)
            return stays

    def _mute_other_hooks(self, is_wanted: bool) -> None:
        """They would keep the program stopped, and have nothing to show. This must not fail, even
        after Ctrl-C, because the program may have been readied to go on."""
        numbers = " ".join(self._muted_hooks)
        if numbers and session.attempt(f"target stop-hook enable {numbers}").Succeeded():
            self._muted_hooks = []
        if is_wanted and (others := _other_hooks()):
            self._muted_hooks += others
            session.attempt(f"target stop-hook disable {' '.join(others)}")

    def _look_for_interrupts(self, process: lldb.SBProcess) -> None:
        """Not an SBListener: taking an old event from one resets LLDB's idea of the state."""
        handled = None
        while process.is_alive:
            stop = process.GetStopID()
            if stop != handled and process.is_stopped and _was_asked_for(process, stop):
                handled = stop
                time.sleep(_SECONDS_FOR_LLDB_TO_PRINT)
                self._after_interrupt(process)
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    def _after_interrupt(self, process: lldb.SBProcess) -> None:
        """The prompt is back, so this thread cannot wait. The runtime's next call does the rest."""
        said: list[str] = []
        with self.entered(process.GetTarget()), session.writing_to(said.append):
            self.may_wait = self._wants_resume = False
            try:
                self.catch_up()
            finally:
                self.may_wait = True
            if self._wants_resume:
                process.Continue()


def ensure_hook(target: lldb.SBTarget) -> None:
    """LLDB 19 acts on the selected target, if there is one, whichever is named here."""

    def obey(command: str) -> lldb.SBCommandReturnObject:
        result, context = lldb.SBCommandReturnObject(), lldb.SBExecutionContext(target)
        session.debugger.GetCommandInterpreter().HandleCommand(command, context, result)
        return result

    if _HOOK in (obey("target stop-hook list").GetOutput() or ""):
        return
    # Left alone, LLDB 21 runs hooks before it knows where the program is loaded. Earlier ones do
    # not, and refuse the option.
    addition = f"target stop-hook add -P {_HOOK}"
    if not obey(f"{addition} --at-initial-stop false").Succeeded():
        obey(addition)


def install_hooks() -> None:
    os.environ["TILESCOPE_SIGNALLING"] = "1"
    debugger, selected = session.debugger, session.debugger.GetSelectedTarget()
    ensure_hook(debugger.GetDummyTarget())  # Targets that come later copy its hooks.
    for target in [*debugger, *filter(None, [selected])]:
        debugger.SetSelectedTarget(target)
        ensure_hook(target)
