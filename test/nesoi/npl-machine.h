// SPDX-License-Identifier: GPL-2.0-only
#ifndef NPL_MACHINE_H
#define NPL_MACHINE_H

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace ns3::innet
{

/**
 * Reads the part of NPL 1.5.1 that the printer uses, holds it to the specification's rules, and
 * runs it. It shares no code with the printer, and it is not Broadcom's compiler.
 *
 * Rules: names are declared, unique and not reserved (4.3.4, appendix C); no assignment narrows
 * (4.3.3) or writes the ingress packet (4.10); the program only calls (4.4); a parser has one root
 * (4.5.5); fields_assign only copies (4.7.1); only functions edit (4.10). A breach throws
 * std::runtime_error.
 */
class NplMachine
{
  public:
    /// A packet that leaves.
    struct Output
    {
        uint32_t port = 0;          ///< As given to packet_forward
        std::vector<uint8_t> bytes; ///< After the edits
    };

    /// Checks @p source, and loads the `lt TABLE insert` commands in @p entries.
    NplMachine(const std::string& source, const std::string& entries);

    /// @return what the program makes of @p packet, unless it drops it
    std::optional<Output> Process(const std::vector<uint8_t>& packet);

  private:
    class State;
    std::shared_ptr<State> m_state; ///< The program and its tables
};

} // namespace ns3::innet

#endif // NPL_MACHINE_H
