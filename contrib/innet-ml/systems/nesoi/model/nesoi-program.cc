// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-program.h"

#include "ns3/innet-error.h"
#include "ns3/innet-read-log.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/nesoi-lexer.h"

namespace ns3::innet::nesoi
{

Hlir
CheckProgram(std::vector<SourceFile> sources)
{
    Diagnostics diagnostics;
    Hlir program = Analyse(std::move(sources), diagnostics);
    if (!diagnostics.Ok())
    {
        throw InputError(diagnostics.Format(program.sources));
    }
    return program;
}

Hlir
ReadProgram(const std::vector<std::string>& paths)
{
    std::vector<SourceFile> sources;
    sources.reserve(paths.size());
    for (const std::string& path : paths)
    {
        DescribeInput(
            path,
            "NESOI source is wanted here, and a trained model goes to --weights or --model");
        sources.push_back({path, ReadTextFile(path, MAX_SOURCE_BYTES)});
    }
    return CheckProgram(std::move(sources));
}

void
FailAt(const Hlir& program, Location at, const std::string& message)
{
    Diagnostics diagnostics;
    diagnostics.Error(at, message);
    throw InputError(diagnostics.Format(program.sources));
}

const NeuralNetwork&
SelectNetwork(const Hlir& program, const std::string& name)
{
    std::vector<std::string> names;
    for (const NeuralNetwork& network : program.networks)
    {
        if (network.name == name || (name.empty() && program.networks.size() == 1))
        {
            return network;
        }
        names.push_back(network.name);
    }
    throw InputError(program.sources.front().name,
                     0,
                     names.empty()
                         ? "declares no NeuralNetwork"
                         : "--network must name one of its networks: " + Join(names, ", "));
}

std::string
GetLayerKind(const NeuralNetwork& network, size_t layer)
{
    if (layer == 0)
    {
        return "input";
    }
    return layer + 1 == network.layers.size() ? "output" : "hidden";
}

std::vector<ParserState>
GetParserStates(const Hlir& program, const std::vector<size_t>& deepest)
{
    Diagnostics diagnostics;
    std::vector<ParserState> states = MergeParsers(program, deepest, diagnostics);
    if (!diagnostics.Ok())
    {
        throw InputError(diagnostics.Format(program.sources));
    }
    return states;
}

std::vector<Member>
GetHeaderFields(const Hlir& program, const std::string& path)
{
    std::vector<Member> fields;
    for (const Member& field : program.records.at(program.headers.at(path)))
    {
        if (field.type.width > 0)
        {
            fields.push_back(field);
        }
    }
    return fields;
}

} // namespace ns3::innet::nesoi
