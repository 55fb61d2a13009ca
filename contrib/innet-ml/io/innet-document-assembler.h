// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DOCUMENT_ASSEMBLER_H
#define INNET_DOCUMENT_ASSEMBLER_H

#include "innet-document.h"

#include <set>
#include <string>
#include <vector>

namespace ns3::innet
{

/// Where a value was read: the file at the root, and a key or position at each level below.
struct Document::Place
{
    std::shared_ptr<const Place> parent; ///< Null at the root.
    std::string name;                    ///< The file, ".key" or "[position]".
};

/// Builds a Document from a parser's events, noting where each value stood.
class DocumentAssembler
{
  public:
    /// @param file The name in errors.
    explicit DocumentAssembler(std::string file);

    /// Names the next value of the open map; a repeated key is refused.
    void SetKey(const std::string& key, std::size_t line);

    /// Adds a value. A list or map stays open for its content until Close.
    void Add(Document value, std::size_t line);

    /// Ends the innermost list or map.
    void Close();

    /// @return The whole document.
    Document Take();

  private:
    /// A list or map that is being filled.
    struct Open
    {
        Document* value;            ///< Its parent does not grow meanwhile, so this stays valid.
        std::set<std::string> keys; ///< Those seen so far.
    };

    std::string m_file;       ///< The name in errors.
    std::string m_key;        ///< For the next value.
    Document m_root;          ///< What has been built.
    std::vector<Open> m_open; ///< Outermost first.
};

} // namespace ns3::innet

#endif // INNET_DOCUMENT_ASSEMBLER_H
