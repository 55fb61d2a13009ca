// SPDX-License-Identifier: GPL-2.0-only
#ifndef NPL_PRINTER_H
#define NPL_PRINTER_H

#include "ns3/pisa-program.h"

#include <memory>

/**
 * @file
 * Prints a switch program in NPL 1.5.1, and its entries for NPL's software model.
 *
 * NPL keeps no state between packets and has no portable multicast, so this takes programs of
 * headers, exact-match tables and arithmetic; all else is refused by name with an InputError. No
 * NPL compiler is public: the text is checked only against the specification's rules.
 */

namespace ns3::innet
{

struct NplLayout;

/// A program's text. The members, one after another, are the program.
struct NplSections
{
    std::string headers;  ///< Structs, the packets and the bus
    std::string parser;   ///< Parser nodes, and the function that loads the bus
    std::string ingress;  ///< Tables, actions and the ingress function
    std::string egress;   ///< The egress function
    std::string deparser; ///< The function that edits the packet, and the program
};

/// One program, prepared for NPL.
class NplPrinter
{
  public:
    /// Prepares a valid @p program.
    explicit NplPrinter(const pisa::Program& program);

    /// @return the program
    std::string PrintProgram() const;

    /// @return the program, in pieces
    NplSections PrintSections() const;

    /// @return @p entries and the program's own as `lt ... insert` commands, for `rcload`
    std::string PrintEntries(const pisa::Entries& entries) const;

  private:
    std::shared_ptr<const NplLayout> m_layout; ///< The program and its names
};

} // namespace ns3::innet

#endif // NPL_PRINTER_H
