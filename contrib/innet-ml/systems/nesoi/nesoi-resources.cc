// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-resources.h"

#include "ns3/innet-document.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"

#include <filesystem>

namespace ns3::innet::nesoi
{
namespace
{

namespace fs = std::filesystem;

bool
IsFile(const fs::path& path)
{
    std::error_code ignored;
    return fs::is_regular_file(path, ignored);
}

LayerResources::Text
ReadText(const fs::path& path)
{
    return {ReadTextFile(path, ResourceFolder::MAX_TEXT_BYTES), path, true};
}

void
ReadPlaceholders(const fs::path& path, LayerResources& into)
{
    const Document document = ReadJsonFile(path);
    for (const auto& member : document.GetMembers())
    {
        const std::string& key = member.first;
        const Document& value = member.second;
        if (key == "format")
        {
            document.RequireFormat(1);
        }
        else if (key == "parser" || key == "deparser")
        {
            (key == "parser" ? into.parser : into.deparser) = {value.AsText(), value.Where()};
        }
        else if (key.empty() || key.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") !=
                                    std::string::npos)
        {
            value.Fail("a placeholder is made of capitals, digits and underscores" +
                       Suggest(key, {"parser", "deparser"}));
        }
        else if (value.IsMap())
        {
            value.AllowOnly({"file"});
            const fs::path file = path.parent_path() / value.At("file").AsText();
            into.placeholders[key] = WithContext(value.Where(), [&] { return ReadText(file); });
        }
        else
        {
            into.placeholders[key] = {value.ToText(), value.Where()};
        }
    }
}

/// @return KIND.LANGUAGE in @p folder, or else the one template there that names no kind
std::optional<fs::path>
FindTemplate(const fs::path& folder, const std::string& language, const std::string& kind)
{
    if (IsFile(folder / (kind + "." + language)))
    {
        return folder / (kind + "." + language);
    }
    std::optional<fs::path> found;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
    {
        const std::string stem = entry.path().stem();
        if (entry.path().extension() != "." + language || stem[0] == '.' || stem == "input" ||
            stem == "hidden" || stem == "output" || stem == "transit")
        {
            continue;
        }
        if (found)
        {
            throw InputError(
                folder,
                0,
                "has several templates; keep one, or name them input, hidden, output and transit");
        }
        found = entry.path();
    }
    return found;
}

} // namespace

ResourceFolder::ResourceFolder(std::string folder, std::string network)
    : m_folder(std::move(folder)),
      m_network(std::move(network))
{
    std::error_code ignored;
    if (!m_folder.empty() && !fs::is_directory(m_folder, ignored))
    {
        throw InputError("--resources: " + Quote(m_folder) + " is not a folder");
    }
}

const LayerResources&
ResourceFolder::Get(const std::string& language, const std::string& arch, const std::string& kind)
{
    const auto [entry, isNew] = m_read.try_emplace(language + "/" + arch + "/" + kind);
    if (!isNew || m_folder.empty())
    {
        return entry->second;
    }
    // From the general to the particular, so that the later replaces the earlier.
    for (const fs::path& level : {fs::path(language), fs::path(language) / arch})
    {
        for (const std::string& model : {std::string("NeuralNetwork"), m_network})
        {
            const fs::path file =
                fs::path(m_folder) / "implementation" / model / level / (kind + ".json");
            if (IsFile(file))
            {
                ReadPlaceholders(file, entry->second);
            }
        }
        if (const auto file =
                FindTemplate(fs::path(m_folder) / "templates" / level, language, kind))
        {
            entry->second.programTemplate = ReadText(*file);
        }
    }
    return entry->second;
}

std::optional<LayerResources::Text>
ResourceFolder::FindActivation(const std::string& language, const std::string& name) const
{
    const fs::path file = fs::path(m_folder) / "target" / language / (name + "." + language);
    return !m_folder.empty() && IsFile(file) ? std::optional(ReadText(file)) : std::nullopt;
}

} // namespace ns3::innet::nesoi
