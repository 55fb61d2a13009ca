// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_PROGRAM_H
#define NESOI_PROGRAM_H

#include "ns3/nesoi-hlir.h"

namespace ns3::innet
{
class Document;
} // namespace ns3::innet

namespace ns3::innet::nesoi
{

/// @return the checked program in @p sources. Throws one InputError with all its errors.
Hlir CheckProgram(std::vector<SourceFile> sources);

/// @return the checked program in the files @p paths, each of at most MAX_SOURCE_BYTES
Hlir ReadProgram(const std::vector<std::string>& paths);

/// Throws an InputError with file, line, column and caret.
[[noreturn]] void FailAt(const Hlir& program, Location at, const std::string& message);

/// @return the network called @p name, or with no name the only one
const NeuralNetwork& SelectNetwork(const Hlir& program, const std::string& name);

/// @return "input", "hidden" or "output"
std::string GetLayerKind(const NeuralNetwork& network, size_t layer);

/// @return the states of the parsers @p deepest and of those before them, as one machine
std::vector<ParserState> GetParserStates(const Hlir& program, const std::vector<size_t>& deepest);

/// @return the fields of the header at @p path, without those of no width
std::vector<Member> GetHeaderFields(const Hlir& program, const std::string& path);

/// @return the JSON form of @p program: what `innet compile --emit=hlir` writes
Document DescribeProgram(const Hlir& program);

} // namespace ns3::innet::nesoi

#endif // NESOI_PROGRAM_H
