//! Maps the characters of symbol fonts to the signs that they draw: in Wingdings 2, `R` is a ticked box.

use std::borrow::Cow;

/// A font, as far as it changes what a character means.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Font {
    #[default]
    Text,
    Symbol,
    Wingdings,
    Wingdings2,
    Wingdings3,
    Webdings,
}

impl Font {
    pub fn named(name: &str) -> Font {
        let name = name.split([',', ';']).next().unwrap_or_default();
        match name.replace([' ', '\'', '"'], "").to_ascii_lowercase().as_str() {
            "symbol" | "symbolmt" => Font::Symbol,
            "wingdings" => Font::Wingdings,
            "wingdings2" => Font::Wingdings2,
            "wingdings3" => Font::Wingdings3,
            "webdings" => Font::Webdings,
            _ => Font::Text,
        }
    }

    /// Returns the sign that the font draws for a character.
    pub fn read(self, letter: char) -> char {
        let signs = match self {
            Font::Text => return letter,
            Font::Symbol => SYMBOL,
            Font::Wingdings => WINGDINGS,
            Font::Wingdings2 => WINGDINGS_2,
            Font::Wingdings3 => WINGDINGS_3,
            Font::Webdings => WEBDINGS,
        };
        match letter as u32 {
            code @ (0x20..=0xff | 0xf020..=0xf0ff) => {
                signs.chars().nth((code & 0xff) as usize - 0x20).unwrap_or(letter)
            }
            _ => letter,
        }
    }

    pub fn read_all(self, text: &str) -> Cow<'_, str> {
        if self == Font::Text { text.into() } else { text.chars().map(|letter| self.read(letter)).collect() }
    }

    /// Returns the sign for a character where the font applies only to symbols, and not to ordinary letters.
    pub fn symbol(self, letter: char) -> char {
        if is_symbol(letter) { self.read(letter) } else { letter }
    }

    /// Returns a list's bullet. One that few fonts can draw becomes a plain one.
    pub fn bullet(self, letter: char) -> char {
        match self.read(letter) {
            'o' => '◦',
            '\u{e000}'..='\u{f8ff}' | '\u{fffd}'.. => '•',
            sign => sign,
        }
    }
}

/// Tells whether a character is in the private range to which Windows moves a symbol font's codes.
pub fn is_symbol(letter: char) -> bool {
    ('\u{f020}'..='\u{f0ff}').contains(&letter)
}

pub fn tick_box(is_ticked: bool) -> &'static str {
    if is_ticked { "☒" } else { "☐" }
}

// Each table has the signs for the codes 0x20 to 0xFF, after Adobe's glyph list for Symbol and Unicode's document
// L2/12-368 for the others. Boxes, ticks and arrows are given in their common forms, and a gap as U+FFFD.
const SYMBOL: &str = concat!(
    " !∀#∃%&∋()∗+,-./0123456789:;<=>?",
    "≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
    "�αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼�",
    "��������������������������������",
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵",
    "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓",
    "◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪�⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭�",
);
const WINGDINGS: &str = concat!(
    " 🖉✂✁👓🕭🕮🕯☎✆✉🖃📪📫📬📭🗀🗁🗎🗏🗐🗄⏳🖮🖰🖲🖳🖴🖫🖬✇✍",
    "🖎✌🖏👍👎☜☞☝🖗🖐☺😐☹💣🕱🏳🏱✈☼🌢❄🕆✞🕈✠✡☪☯🕉☸♈♉",
    "♊♋♌♍♎♏♐♑♒♓🙰🙵●○■☐☐☐☐🞟⧫◆❖🞙☒⮹⌘🏵🏶🙶🙷�",
    "🄋➀➁➂➃➄➅➆➇➈➉🄌➊➋➌➍➎➏➐➑➒➓🙢🙠🙡🙣🙞🙜🙝🙟∙•",
    "⬝○🞆🞈🞊🞋🔿▪☐🟁🟅★🟋🟏🟓🟑⯐⌖⯎⯏⯑✪✰🕐🕑🕒🕓🕔🕕🕖🕗🕘",
    "🕙🕚🕛⮰⮱⮲⮳⮴⮵⮶⮷🙪🙫🙕🙔🙗🙖🙐🙑🙒🙓⌫⌦⮘➢⮙⮛⮈⮊⮉⮋←",
    "→↑↓🡬🡭🡯🡮←→↑↓🡼🡽🡿🡾⇦⇨⇧⇩⬄⇳⬁⬀⬃⬂🢬🢭✗✓☒☑�",
);
const WINGDINGS_2: &str = concat!(
    " 🖊🖋🖌🖍✄✀🕾🕽🗅☐🗇🗈🗉🗊🗋☐🗍📋🗑🗔🖵🖶🖷🖸🖭🖯🖱🖒🖓🖘🖙",
    "🖚🖛👈👉🖜🖝🖞🖟🖠🖡👆👇🖢🖣🖑✗✓☒☑☒☒⮾⮿🛇⦸🙱🙴🙲🙳‽🙹🙺",
    "🙻🙦🙤🙥🙧🙚🙘🙙🙛⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿�",
    "☉🌕☽☾⸿✝🕇🕜🕝🕞🕟🕠🕡🕢🕣🕤🕥🕦🕧🙨🙩⋅🞄⦁●○🞅🞇🞉⊙⦿🞌",
    "🞍◾■☐☐☐🞓🞔▣🞕🞖🞗🞘⬩⬥◇🞚◈🞛🞜🞝🞞⬪⬧◊🞠◖◗⯊⯋⯀⯁",
    "⬟⯂⬣⬢⯃⯄🞡🞢🞣🞤🞥🞦🞧🞨🞩🞪🞫🞬🞭🞮🞯🞰🞱🞲🞳🞴🞵🞶🞷🞸🞹🞺",
    "🞻🞼🞽🞾🞿🟀🟂🟄🟆🟉🟊✶🟌🟎🟐🟒✹🟃🟇✯🟍🟔⯌⯍※⁂������",
);
const WINGDINGS_3: &str = concat!(
    " ⭠⭢⭡⭣⭦⭧⭩⭨⭰⭲⭱⭳⭶⭸⭻⭽⭤⭥⭪⭬⭫⭭⭍⮠⮡⮢⮣⮤⮥⮦⮧",
    "⮐⮑⮒⮓⮀⮃⭾⭿⮄⮆⮅⮇⮏⮍⮎⮌⭮⭯⎋⌤⌃⌥␣⍽⇪⮸🢠🢡🢢🢣🢤🢥",
    "🢦🢧🢨🢩🢪🢫🡐🡒🡑🡓🡔🡕🡗🡖🡘🡙▲▼△▽◀▶◁▷◣◢◤◥🞀🞂🞁�",
    "🞃⯅⯆⯇⯈⮜⮞⮝⮟🠐🠒🠑🠓🠔🠖🠕🠗🠘🠚🠙🠛🠜🠞🠝🠟🠀🠂🠁🠃🠄🠆🠅",
    "🠇🠈🠊🠉🠋🠠🠢🠤🠦🠨🠪🠬🢜🢝🢞🢟🠮🠰🠲🠴🠶🠸🠺🠹🠻🢘🢚🢙🢛🠼🠾🠽",
    "🠿🡀🡂🡁🡃🡄🡆🡅🡇⮨⮩⮪⮫⮬⮭⮮⮯🡠🡢🡡🡣🡤🡥🡧🡦🡰🡲🡱🡳🡴🡵🡷",
    "🡶🢀🢂🢁🢃🢄🢅🢇🢆🢐🢒🢑🢓🢔🢖🢕🢗���������������",
);
const WEBDINGS: &str = concat!(
    " 🕷🕸🕲🕶🏆🎖🖇🗨🗩🗰🗱🌶🎗🙾🙼🗕🗖🗗⏴⏵⏶⏷⏪⏩⏮⏭⏸⏹⏺🗚🗳",
    "🛠🏗🏘🏙🏚🏜🏭🏛🏠🏖🏝🛣🔍🏔👁👂🏞🏕🛤🏟🛳🕬🕫🕨🔈🎔🎕🗬🙽🗭🗪🗫",
    "⮔✓🚲☐🛡📦🛱■🚑🛈🛩🛰🟈🕴⬤🛥🚔🗘✗❓🛲🚇🚍⛳⦸⊖🚭🗮⏐🗯🗲�",
    "🚹🚺🛉🛊🚼👽🏋⛷🏂🏌🏊🏄🏍🏎🚘🗠🛢💰🏷💳👪🗡🗢🗣✯🖄🖅🖃🖆🖹🖺🖻",
    "🕵🕰🖽🖾📋🗒🗓🕮📚🗞🗟🗃🗂🖼🎭🎜🎘🎙🎧💿🎞📷🎟🎬📽📹📾📻🎚🎛📺💻",
    "🖥🖦🖧🕹🎮🕻🕼📟🖁🖀🖨🖩🖿🖪🗜🔒🔓🗝📥📤🕳🌣🌤🌥🌦☁🌨🌧🌩🌪🌬🌫",
    "🌜🌡🛋🛏🍽🍸🛎🛍Ⓟ♿🛆🖈🎓🗤🗥🗦🗧🛪🐿🐦🐟🐕🐈🙬🙮🙭🙯🗺🌍🌏🌎🕊",
);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_read_as_the_signs_that_are_drawn() {
        let cases = [
            ("Wingdings 2", "£RT\u{f052}是", "☐☑☒☑是"),
            ("wingdings", "o¨þýü", "☐☐☑☒✓"),
            ("Symbol", "£±m³´°W 5", "≤±μ≥×°Ω 5"),
            ("Webdings", "ac", "✓☐"),
            ("Segoe UI Symbol", "£R", "£R"),
        ];
        for (name, codes, signs) in cases {
            assert_eq!(codes.chars().map(|code| Font::named(name).read(code)).collect::<String>(), signs);
        }
        assert_eq!(
            [SYMBOL, WINGDINGS, WINGDINGS_2, WINGDINGS_3, WEBDINGS].map(|signs| signs.chars().count()),
            [224; 5]
        );
    }
}
