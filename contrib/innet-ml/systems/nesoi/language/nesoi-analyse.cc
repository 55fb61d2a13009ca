// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-passes.h"

namespace ns3::innet::nesoi
{

Hlir
Analyse(std::vector<SourceFile> sources, Diagnostics& diagnostics)
{
    Hlir program;
    program.sources = std::move(sources);
    program.sources.push_back({"<library>", std::string(LibrarySource())});
    Context context{program, diagnostics};

    syntax::Unit unit;
    syntax::Unit library;
    for (uint32_t file = 0; file < program.sources.size(); ++file)
    {
        const bool isLibrary = file + 1 == program.sources.size();
        syntax::Parse(program.sources[file].text, file, isLibrary ? library : unit, diagnostics);
    }
    if (!diagnostics.Ok())
    {
        return program; // half a declaration would cause errors that are not there
    }
    const auto ordered = OrderDeclarations(unit, library, diagnostics);
    if (!diagnostics.Ok())
    {
        return program;
    }
    for (const syntax::Declaration* declaration : ordered)
    {
        std::visit([&](const auto& body) { Declare(context, declaration->name, body); },
                   declaration->body);
    }
    for (size_t parser = 0; parser < program.parsers.size() && diagnostics.Ok(); ++parser)
    {
        MergeParsers(program, {parser}, diagnostics);
    }
    BuildNetworks(context, unit.statements);
    if (diagnostics.Ok())
    {
        CheckNetworks(context);
    }
    return program;
}

} // namespace ns3::innet::nesoi
