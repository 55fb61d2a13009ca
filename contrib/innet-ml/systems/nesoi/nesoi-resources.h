// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_RESOURCES_H
#define NESOI_RESOURCES_H

#include "ns3/nesoi-hlir.h"

namespace ns3::innet::nesoi
{

/// What a user's resource folder says for one language, architecture and kind of layer.
struct LayerResources
{
    /// Text, and the place that it comes from.
    struct Text
    {
        std::string text;    ///< Empty if the folder has none
        std::string origin;  ///< A file, or a place in one
        bool isFile = false; ///< Whether the text is all of that file
    };

    Text parser;                              ///< The deepest parser to run
    Text deparser;                            ///< The last header to send on
    Text programTemplate;                     ///< What the program's file is made from
    std::map<std::string, Text> placeholders; ///< The user's own
};

/// A resource folder as in section 6.2 of the thesis. docs/scenarios/nesoi.md has its layout.
class ResourceFolder
{
  public:
    static constexpr uint64_t MAX_TEXT_BYTES = 4 << 20; ///< Of a template or a snippet

    /// @param folder may be empty, for none @param network its name picks the model's folder
    ResourceFolder(std::string folder, std::string network);

    /// @param kind "input", "hidden", "output" or "transit" @return what applies, read once
    const LayerResources& Get(const std::string& language,
                              const std::string& arch,
                              const std::string& kind);

    /// @return the text of target/LANGUAGE/NAME.LANGUAGE, if there is such a file
    std::optional<LayerResources::Text> FindActivation(const std::string& language,
                                                       const std::string& name) const;

  private:
    std::string m_folder;                         ///< Or empty
    std::string m_network;                        ///< The network's name
    std::map<std::string, LayerResources> m_read; ///< By "language/arch/kind"
};

} // namespace ns3::innet::nesoi

#endif // NESOI_RESOURCES_H
