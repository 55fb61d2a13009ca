// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_P4_CONTROL_SCRIPT_H
#define INNET_P4_CONTROL_SCRIPT_H

#include "ns3/innet-channel.h"
#include "ns3/innet-document.h"

#include <functional>

namespace ns3::innet
{

/// A user's Python file in a process of its own, under python/innet/control/main.py.
/// Only one of the two processes runs at any time.
class ControlScript
{
  public:
    /// How to run it.
    struct Options
    {
        std::string path;                               ///< The file.
        bool printsToErrors = false;                    ///< If standard output is taken.
        std::function<void(const std::string&)> notice; ///< Gets what it has to tell the user.
        std::string arguments{};                        ///< For sys.argv, as in a shell.
    };

    /// Starts Python, which compiles the file. @throws InputError if it cannot
    explicit ControlScript(Options options);
    /// Kills the process, unless it has ended.
    ~ControlScript();
    ControlScript(const ControlScript&) = delete;
    ControlScript& operator=(const ControlScript&) = delete;

    /// @return whether it is written for bfrt_python, and so for one switch
    bool IsForOneSwitch() const;

    /// Answers its last message.
    void Send(const Document& message);

    /// Lets it run up to its next message. After "done", the process is gone.
    /// @throws CheckError if it raised an exception or was ended; InputError if it was setting up
    Document Receive();

  private:
    /// Waits for the end of the process. @return how it ended, in words
    std::string Reap();

    Options m_options;                ///< As given.
    std::optional<Channel> m_channel; ///< To the process.
    int m_process = 0;                ///< Or 0 when it is gone.
    bool m_isForOneSwitch = false;    ///< As it says.
    bool m_hasAnswered = false;       ///< Whether Python has come as far as our package.
};

} // namespace ns3::innet

#endif // INNET_P4_CONTROL_SCRIPT_H
