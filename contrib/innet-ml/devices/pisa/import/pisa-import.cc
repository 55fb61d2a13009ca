// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-import.h"

#include "pisa-bmv2-importer.h"

#include "ns3/innet-error.h"
#include "ns3/innet-output-file.h"
#include "ns3/innet-process.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-json.h"

#include <filesystem>
#include <set>

namespace ns3::innet::pisa
{
namespace
{

constexpr double COMPILE_SECONDS = 600;

/// @return the file's name without its folder and its last extension
std::string
Stem(const std::string& path)
{
    const std::string name = path.substr(path.rfind('/') + 1);
    return name.substr(0, name.rfind('.'));
}

void
RefuseOtherArchitectures(const std::string& path, const std::string& source)
{
    for (const std::string& line : Split(source, '\n'))
    {
        for (const char* other : {"tna", "t2na", "psa", "pna"})
        {
            const size_t at = line.find(Concat(other, ".p4"));
            if (StartsWith(Trim(line), "#include") && at != std::string::npos &&
                std::string_view("<\"/").find(line[at - 1]) != std::string_view::npos &&
                source.find("v1model.p4") == std::string::npos)
            {
                throw InputError(
                    path,
                    0,
                    Concat("the architecture '", other, "' cannot be imported; only v1model can"));
            }
        }
    }
}

/// Reads the files that a source includes, since a sweep learns from that what a run depends on.
void
ReadIncludes(const std::filesystem::path& path, std::set<std::filesystem::path>& seen)
{
    std::error_code absent;
    if (!is_regular_file(path, absent) || !seen.insert(canonical(path)).second)
    {
        return;
    }
    for (const std::string& line : Split(ReadBinaryFile(path), '\n'))
    {
        const auto pieces = Split(line, '"');
        if (pieces.size() > 2 && Join(SplitWords(pieces[0]), "") == "#include")
        {
            ReadIncludes(path.parent_path() / pieces[1], seen);
        }
    }
}

Program
Compile(const std::string& path)
{
    const TemporaryFolder folder;
    const std::string source = StartsWith(path, "/") ? path : "./" + path;
    const std::string output = folder.GetPath(Stem(path) + ".json");
    const auto compiler = FindOnPath("p4c-bm2-ss");
    if (!compiler)
    {
        throw InputError(path,
                         0,
                         "P4 source needs p4c on PATH; or give the JSON that 'p4c-bm2-ss FILE.p4 "
                         "-o FILE.json' writes");
    }
    std::set<std::filesystem::path> seen;
    ReadIncludes(path, seen);
    ProcessOptions options;
    options.timeoutSeconds = COMPILE_SECONDS;
    const ProcessResult result = RunProcess({*compiler, "-o", output, source}, options);
    if (result.status != 0 || result.timedOut)
    {
        throw InputError(path,
                         0,
                         result.timedOut ? "p4c took too long"
                                         : Concat("p4c refused it:\n", Trim(result.err)));
    }
    return ImportBmv2(ParseJson(ReadTextFile(output), path + " (compiled)"), Stem(path));
}

} // namespace

Program
LoadP4Program(const std::string& path)
{
    const std::string text = ReadTextFile(path);
    if (Trim(text).empty())
    {
        throw InputError(path, 0, "the file is empty");
    }
    if (!StartsWith(Trim(text), "{") && !EndsWith(ToLower(path), ".json"))
    {
        RefuseOtherArchitectures(path, text);
        return Compile(path);
    }
    const Document json = ParseJson(text, path);
    return json.Has("format") ? ReadProgram(json) : ImportBmv2(json, Stem(path));
}

Program
ImportBmv2(const Document& json, const std::string& name)
{
    return Bmv2Importer(json, name).Run();
}

} // namespace ns3::innet::pisa
