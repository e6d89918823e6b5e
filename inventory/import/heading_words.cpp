#include "inventory/import/heading_words.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "core/formats/decode_text.h"
#include "core/text.h"

namespace starctl {
namespace {

// Each meaning, and its spellings in English, German, simplified Chinese and traditional Chinese.
const std::initializer_list<std::pair<std::string_view, std::string_view>> kHeadingVocabulary = {
    {"a",
     "a 1 start source src from local near origin von quelle quell anfang lokal "
     "本端 本地 源 来源 起 起始 起点 始 近端 來源 起點"},
    {"b",
     "b z 2 dest destination dst to remote peer far target neighbor neighbour nach zu bis ziel gegenstelle "
     "对端 目的 目的地 目标 终 终点 终止 末端 远端 宿 至 上联 對端 目標 終 終點 終止 遠端 上聯"},
    {"end", "end ende"},
    {"side", "side fields s endpoint seite endpunkt 端 侧 側 端点 端點 所在 信息 資訊"},
    {"number", "id no num number nr nummer 号 编号 號 編號 號碼"},
    {"name", "name bezeichnung 名 名称 名稱"},
    {"device",
     "device dev system equipment hostname gerät geräte geraet geraete komponente "
     "设备 网元 主机名 設備 裝置 主機名 主機名稱"},
    {"host", "host server node rechner knoten 服务器 主机 节点 伺服器 主機 節點"},
    {"leaf", "leaf"},
    {"tor", "tor"},
    {"spine", "spine"},
    {"core", "core 核心"},
    {"switch", "switch sw 交换机 交換器 交換機"},
    {"nic", "nic hca adapter netzwerkkarte 网卡 網卡 網路卡"},
    {"port",
     "port interface intf iface if int termination uplink downlink anschluss anschluß buchse schnittstelle "
     "端口 接口 网口 口 埠 連接埠 通訊埠 介面 網口"},
    {"slot", "slot card pcie steckplatz karte einschub 槽 槽位 插槽 板卡"},
    {"cage", "cage käfig 笼子"},
    {"leg", "leg lane subport branch abzweig 分支 子端口 子接口"},
    {"remarks", "remarks remark comments comment notes note bemerkung bemerkungen kommentar anmerkung 备注 備註"},
    {"cable", "cable link kabel leitung verbindung 线 线缆 电缆 光纤 光缆 链路 線 線纜 纜線 電纜 光纖 線材 鏈路"},
    {"label", "label beschriftung etikett kennzeichnung 标签 標籤"},
    {"speed",
     "speed bandwidth band rate geschwindigkeit bandbreite datenrate übertragungsrate 速率 速度 带宽 頻寬 帶寬"},
    {"rack", "rack cabinet schrank 机柜 机架 機櫃 機架"},
    {"location", "location standort 位置"},
    {"address", "ip address adresse 地址 位址"},
    {"type", "type media typ art medium 类型 介质 類型"},
    {"role", "role rolle funktion 角色"},
    {"plane", "plane 平面"},
    {"network", "network fabric netz netzwerk 网络 網路 網絡"},
    {"quantity", "quantity qty anzahl menge 数量 數量"},
    {"status", "status zustand 状态 狀態"}};

const std::map<std::string_view, std::string_view>& heading_meanings() {
  static const auto meanings = [] {
    std::map<std::string_view, std::string_view> all;
    for (const auto& [meaning, spellings] : kHeadingVocabulary) {
      for (const auto spelling : split_words(spellings)) all[spelling] = meaning;
    }
    return all;
  }();
  return meanings;
}

// German and Chinese join words without spaces, and so does "srcport". Words of one or two letters would be found
// everywhere, so a compound may have only one, at its start or end. Returns false unless all of `text` is known words.
bool split_compound(std::string_view text, bool is_start, bool has_short_word, std::vector<std::string>& words) {
  constexpr std::size_t kLongestCompound = 48;  // bytes
  if (text.empty()) return true;
  for (std::size_t size = text.size(); size > 0 && text.size() <= kLongestCompound; --size) {
    const auto found = heading_meanings().find(text.substr(0, size));
    const bool is_short = size < 3;
    if (found == heading_meanings().end() || (is_short && (has_short_word || (!is_start && size < text.size()))))
      continue;
    words.emplace_back(found->second);
    if (split_compound(text.substr(size), false, has_short_word || is_short, words)) return true;
    words.pop_back();
  }
  return false;
}

// In lower case, with a space wherever the letter case, the script or a digit starts a new word.
std::string spaced_heading(std::string_view heading) {
  std::string plain = with_plain_letters(heading);
  for (const auto& [upper, lower] :
       {std::pair("Ä", "ä"), {"Ö", "ö"}, {"Ü", "ü"}, {"、", " "}, {"【", " "}, {"】", " "}})
    plain = replace_all(plain, upper, lower);
  constexpr unsigned char kFirstByteOfChinese = 0xE3;
  std::string spaced;
  bool is_chinese = false;
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const auto letter = static_cast<unsigned char>(plain[i]);
    const auto before = static_cast<unsigned char>(i > 0 ? plain[i - 1] : ' ');
    const bool was_chinese = is_chinese;
    if ((letter & 0xC0U) != 0x80U) is_chinese = letter >= kFirstByteOfChinese;
    if ((std::isupper(letter) != 0 && std::islower(before) != 0) ||
        is_digit(plain[i]) != is_digit(static_cast<char>(before)) || is_chinese != was_chinese)
      spaced += ' ';
    spaced += std::isalnum(letter) != 0 || letter >= 0x80 ? plain[i] : ' ';
  }
  return lowercase(spaced);
}

}  // namespace

std::vector<std::string> words_of_heading(std::string_view heading) {
  constexpr std::size_t kLongestHeading = 200;
  if (heading.size() > kLongestHeading) return {"?"};
  std::vector<std::string> words;
  const std::string spaced = spaced_heading(heading);
  for (const auto word : split_words(spaced)) {
    if (!split_compound(word, true, false, words)) words.emplace_back(word);
  }
  return words;
}

}  // namespace starctl
