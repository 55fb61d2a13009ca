// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-import.h"

#include "pisa-bmv2-importer.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-json.h"

namespace ns3::innet::pisa
{
namespace
{

/// @return the file's name without its folder and its last extension
std::string
Stem(const std::string& path)
{
    const std::string name = path.substr(path.rfind('/') + 1);
    return name.substr(0, name.rfind('.'));
}

} // namespace

Program
LoadP4Program(const std::string& path, const SourceOptions& options)
{
    const std::string text = ReadTextFile(path);
    if (Trim(text).empty())
    {
        throw InputError(path, 0, "the file is empty");
    }
    if (!StartsWith(Trim(text), "{") && !EndsWith(ToLower(path), ".json"))
    {
        return ReadP4Source(path, options);
    }
    if (!options.includes.empty() || !options.defines.empty())
    {
        throw InputError(path, 0, "--include and --define are for P4 source, but this is JSON");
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
