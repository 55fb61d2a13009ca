// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_ENTRIES_FILE_H
#define INNET_PISA_ENTRIES_FILE_H

#include "ns3/pisa-program.h"

namespace ns3::innet::pisa
{

/**
 * Reads what is to be loaded beside @p program, recognised by its content: simple_switch_CLI
 * commands, the runtime JSON of the P4 tutorials, or our own JSON form. A name may be any unique
 * ending of a full one: "ipv4_lpm" for "MyIngress.ipv4_lpm". A mistake throws InputError with its
 * file and line, here or, if it takes the whole to see it (a full table), in Engine::Load.
 */
Entries ReadEntriesFile(const std::string& path, const Program& program);

/// @return @p name, less the name of the pipeline that BF Runtime puts before those of @p program
std::string WithoutPipeline(const Program& program, const std::string& name);

/**
 * BF Runtime's `h.$valid` and `stack$0` are the same as P4's `h.isValid()` and `stack[0]`.
 * @return the position of the one of @p names that is, or ends with a dot and, @p name
 */
Id ResolveName(const std::vector<std::string>& names,
               const std::string& name,
               const std::string& noun);

/// @return the number or address in @p text, which must fit @p what; a negative one wraps
Value ParseValue(std::string_view text, const Parameter& what);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_ENTRIES_FILE_H
