// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_INTERRUPT_H
#define INNET_INTERRUPT_H

#include <csignal>
#include <string>
#include <sys/types.h>

/**
 * @file
 * What a program does when Ctrl-C, SIGTERM or SIGHUP ends it: it passes the signal on to the
 * program that it waits for, removes its unfinished files, and then dies of the signal.
 */

namespace ns3::innet
{

/// Handles those of the signals that are neither ignored nor handled yet. RunMain calls it.
void HandleInterrupts();

/// Notes a folder to remove with all that is in it, and its parent if @p parentIsNew and empty.
void NoteUnfinished(const std::string& folder, bool parentIsNew = false);

/// Takes back NoteUnfinished.
void ForgetUnfinished(const std::string& folder);

/// Removes the noted folders, for a program that ends without its destructors.
void RemoveUnfinished();

/// Notes the program that this one waits for, or with 0 that there is none.
void NoteAwaited(pid_t child);

/// Holds the signals back while it lives, so that a step is done whole.
class InterruptsHeld
{
  public:
    InterruptsHeld();
    ~InterruptsHeld();
    InterruptsHeld(const InterruptsHeld&) = delete;
    InterruptsHeld& operator=(const InterruptsHeld&) = delete;

  private:
    sigset_t m_earlier{}; ///< The mask to restore.
};

} // namespace ns3::innet

#endif // INNET_INTERRUPT_H
