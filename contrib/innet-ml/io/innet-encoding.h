// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_ENCODING_H
#define INNET_ENCODING_H

#include <string>

namespace ns3::innet
{

/**
 * Decodes the bytes of a text file: UTF-8, UTF-16 with a byte-order mark, or Latin-1.
 * @param path What errors call the text.
 * @return UTF-8 with "\n" line ends. Throws InputError for what is not text.
 */
std::string DecodeText(std::string bytes, const std::string& path);

/// Turns "\r\n" and "\r" into "\n".
void UnifyLineEnds(std::string& text);

} // namespace ns3::innet

#endif // INNET_ENCODING_H
