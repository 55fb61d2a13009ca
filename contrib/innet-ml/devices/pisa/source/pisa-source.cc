// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-source.h"

#include "source-models.h"
#include "source-passes.h"
#include "source-preprocessor.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>
#include <filesystem>

namespace ns3::innet::pisa
{
namespace source
{
namespace
{

/// @return the architecture whose declarations are among @p declarations, if any
std::optional<Architecture>
FindArchitecture(const std::vector<Node>& declarations)
{
    const auto has = [&](const char* name) { return FindByName(declarations, name) != NONE; };
    if (has("ingress_intrinsic_metadata_for_tm_t"))
    {
        return has("ghost_intrinsic_metadata_t") ? Architecture::T2NA : Architecture::TNA;
    }
    return has("V1Switch") ? std::optional(Architecture::V1MODEL) : std::nullopt;
}

constexpr const char* MIRRORS_INPUT = "disable_egress_mirror_io_select_initialization";

/// Gathers the pragmas about a whole program, which may stand before anything in it.
void
GatherPragmas(const std::vector<Node>& nodes, Annotations& pragmas)
{
    for (const Node& node : nodes)
    {
        for (const Note& note : node.notes)
        {
            if (StartsWith(note.name, "pa_") || note.name == "command_line" ||
                note.name == MIRRORS_INPUT)
            {
                pragmas.push_back({note.name, note.words});
            }
        }
        GatherPragmas(node.members, pragmas);
    }
}

/// Tofino 2's compiler has egress mirror what leaves it, as Tofino does, unless it is told not to.
void
MirrorOutputByDefault(Program& program)
{
    bool mirrors = false;
    ForEachStatement(program.egressDeparser, [&](const Statement& statement) {
        mirrors = mirrors || statement.kind == StatementKind::CLONE;
    });
    if (mirrors && program.architecture == Architecture::T2NA &&
        FindByName(program.annotations, MIRRORS_INPUT) == NONE)
    {
        ParserState& start = program.parser[program.egressStart];
        const Expr choice = FieldExpr(program, FindField(program, "eg_dprsr_md.mirror_io_select"));
        start.body.insert(
            start.body.begin(),
            {StatementKind::ASSIGN, 0, 0, {choice}, {Constant(1, 1)}, {}, {}, {}, start.source});
    }
}

Program
Compile(const SourceText& text, const std::string& name)
{
    const std::vector<Node> declarations = Parse(text);
    const std::optional<Architecture> architecture = FindArchitecture(declarations);
    uint64_t steps = 0;
    for (CopiedParameters copied;;)
    {
        Program program = NewProgram(name, architecture.value_or(Architecture::V1MODEL));
        Lowerer lowerer(text, program, copied, steps);
        const auto model = !architecture                           ? nullptr
                           : architecture == Architecture::V1MODEL ? MakeV1Model(lowerer)
                                                                   : MakeTofinoModel(lowerer);
        lowerer.Run(declarations, model.get());
        const size_t before = copied.size();
        copied.insert(lowerer.GetParametersToCopy().begin(), lowerer.GetParametersToCopy().end());
        if (copied.size() > before)
        {
            continue;
        }
        GatherPragmas(declarations, program.annotations);
        MirrorOutputByDefault(program);
        HonourOwnSelectors(program);
        SimplifyParser(program);
        PropagateCopies(program, lowerer.GetLocalHeaders());
        RemoveTemporaries(program, lowerer.GetLocalHeaders());
        RemoveUnusedVariables(program, lowerer.GetLocalHeaders());
        Validate(program);
        return program;
    }
}

Program
Read(const std::string& path, const SourceOptions& options)
{
    const SourceText text = Preprocess(path, options);
    Program program = Compile(text, std::filesystem::path(path).stem().string());
    if (program.architecture != Architecture::V1MODEL)
    {
        program.text = MakeOneFile(text);
    }
    return program;
}

/// @return whether @p error only says that the source needs a name which Tofino 2 alone has
bool
NeedsTofino2(const std::string& error, const std::string& path, SourceOptions options)
{
    if (options.forTofino2 || (error.find(" has no ") == std::string::npos &&
                               error.find(" is not declared") == std::string::npos))
    {
        return false;
    }
    options.forTofino2 = true;
    try
    {
        return Read(path, options).architecture == Architecture::T2NA;
    }
    catch (const InputError&)
    {
        return false;
    }
}

} // namespace
} // namespace source

Program
ReadP4Source(const std::string& path, const SourceOptions& options)
{
    try
    {
        return source::Read(path, options);
    }
    catch (const InputError& error)
    {
        if (source::NeedsTofino2(error.what(), path, options))
        {
            throw InputError(
                Concat(error.what(), " (this is for Tofino 2: give --target=tofino2)"));
        }
        throw;
    }
}

Program
CompileP4(const std::string& text, const std::string& name)
{
    return source::Compile(source::SourceText(text, name), name);
}

} // namespace ns3::innet::pisa
