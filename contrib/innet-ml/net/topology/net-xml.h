// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_XML_H
#define INNET_NET_XML_H

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ns3::innet
{

/// An element of an XML file.
struct XmlElement
{
    std::string name;                              ///< without a namespace prefix
    std::map<std::string, std::string> attributes; ///< name to value
    std::string text;                              ///< the characters directly inside it
    std::vector<XmlElement> children;              ///< the elements directly inside it
    std::size_t line = 0;                          ///< where it begins

    /// @return the value of an attribute, or "" if it has none
    std::string GetAttribute(const std::string& attribute) const;
    /// @return the children called @p child
    std::vector<const XmlElement*> GetChildren(std::string_view child) const;
};

/**
 * Parses XML with Expat. More than 64 levels or 2,000,000 elements are refused, as are entity
 * declarations, so nothing is expanded and nothing outside the text is read.
 * @param text UTF-8, whatever its first line says
 * @param path what errors call it
 * @return the root element
 */
XmlElement ParseXml(std::string_view text, const std::string& path);

} // namespace ns3::innet

#endif // INNET_NET_XML_H
