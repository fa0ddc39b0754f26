//! Turns the HTML form with which omp asks, from version 19 on, into one question for each field.

use std::collections::{HashSet, VecDeque};

use ego_tree::NodeId;
use ego_tree::iter::Edge;
use scraper::{ElementRef, Html, Node};
use serde_json::{Map, Value};
use tokio::sync::oneshot;
use unicode_normalization::UnicodeNormalization;

use crate::agent::{Ask, AskAnswer};

/// The elements after which a new line begins.
const BLOCKS: &str = "p div li tr br pre legend fieldset blockquote h1 h2 h3 h4 h5 h6";

/// A form that is being filled in.
#[derive(Default)]
pub struct Form {
    open: VecDeque<Field>,
    /// The answers so far, by their fields' names.
    pub data: Map<String, Value>,
}

struct Field {
    name: String,
    /// The form's text since the field before.
    title: String,
    kind: Kind,
    choices: Vec<Choice>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Text,
    Number,
    Radios,
    Checkboxes,
    List { several: bool },
}

struct Choice {
    label: String,
    /// It is null where the field is then left out.
    value: Value,
}

impl Form {
    pub fn parse(html: &str) -> Form {
        let page = Html::parse_fragment(html);
        let mut reader = Reader { page: &page, fields: VecDeque::new(), text: String::new(), used: HashSet::new() };
        let mut skipped = None;
        for edge in page.tree.root().traverse() {
            match edge {
                Edge::Close(node) if skipped == Some(node.id()) => skipped = None,
                _ if skipped.is_some() => {}
                Edge::Open(node) if reader.used.contains(&node.id()) => skipped = Some(node.id()),
                Edge::Open(node) => match (node.value(), ElementRef::wrap(node)) {
                    (Node::Text(text), _) => reader.text.push_str(text),
                    (_, Some(element)) => skipped = reader.takes_whole(element).then(|| node.id()),
                    _ => {}
                },
                Edge::Close(node) => reader.text.push_str(match node.value().as_element().map(|it| it.name()) {
                    Some("td" | "th") => " ",
                    Some(name) if BLOCKS.split(' ').any(|block| block == name) => "\n",
                    _ => "",
                }),
            }
        }
        let Reader { mut fields, text, .. } = reader;
        fields.back_mut().into_iter().for_each(|last| last.title.push_str(&format!("\n{text}")));
        Form { open: fields.into_iter().map(Field::finished).collect(), data: Map::new() }
    }

    /// Returns the question for the first field that is still open.
    pub fn question(&self, reply: oneshot::Sender<AskAnswer>) -> Option<Ask> {
        let field = self.open.front()?;
        let options = field.choices.iter().map(|choice| choice.label.clone()).collect();
        Some(Ask {
            title: field.title.clone(),
            options,
            free_text: field.takes_text(),
            several: field.is_list(),
            reply,
        })
    }

    /// Takes the answer to that question. Returns `None` if it does not fit.
    pub fn answer(&mut self, answer: AskAnswer) -> Option<()> {
        let field = self.open.pop_front()?;
        let picked = |index: &usize| field.choices.get(*index).map(|choice| choice.value.clone());
        let values = match answer {
            AskAnswer::Option(index) => vec![picked(&index)?],
            AskAnswer::Options(picks) => picks.iter().map(picked).collect::<Option<_>>()?,
            AskAnswer::Text(text) if field.kind == Kind::Number => vec![text.nfkc().collect::<String>().into()],
            AskAnswer::Text(text) => vec![field.takes_text().then_some(text)?.into()],
        };
        let value = if field.is_list() { values.into() } else { values.into_iter().next()? };
        self.data.extend((!value.is_null()).then_some((field.name, value)));
        Some(())
    }
}

impl Field {
    fn is_list(&self) -> bool {
        matches!(self.kind, Kind::Checkboxes | Kind::List { several: true })
    }

    /// omp lets a group take other words, unless it has an option for that.
    fn takes_text(&self) -> bool {
        let is_other = |choice: &Choice| choice.label.to_lowercase().starts_with("other");
        match self.kind {
            Kind::Text | Kind::Number => true,
            Kind::Radios | Kind::Checkboxes => self.choices.len() > 1 && !self.choices.iter().any(is_other),
            Kind::List { .. } => false,
        }
    }

    /// Tidies the title, and makes a lone checkbox a yes or no.
    fn finished(mut self) -> Field {
        if let (Kind::Checkboxes, [only]) = (self.kind, &self.choices[..]) {
            self.title = format!("{}\n{}", self.title, only.label);
            self.choices = [("Yes", only.value.clone()), ("No", Value::Null)].map(Choice::from).into();
            self.kind = Kind::List { several: false };
        }
        let lines: Vec<_> = self.title.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        Field { title: if lines.is_empty() { self.name.clone() } else { lines.join("\n") }, ..self }
    }
}

impl<V: Into<Value>> From<(&str, V)> for Choice {
    fn from((label, value): (&str, V)) -> Choice {
        Choice { label: label.to_owned(), value: value.into() }
    }
}

/// Collects a form's fields in the order of its text.
struct Reader<'a> {
    page: &'a Html,
    fields: VecDeque<Field>,
    /// The text since the last field.
    text: String,
    /// The bare texts that have served as labels.
    used: HashSet<NodeId>,
}

impl<'a> Reader<'a> {
    /// Reads an element. Returns whether its contents are dealt with.
    fn takes_whole(&mut self, element: ElementRef<'a>) -> bool {
        match element.value().name() {
            "label" if element.attr("for").is_some() || element.descendent_elements().any(is_control) => {
                element.descendent_elements().filter(|it| is_control(*it)).for_each(|it| self.control(it));
            }
            "card" => {
                let deck = element.ancestors().filter_map(ElementRef::wrap).find(|it| it.value().name() == "booldeck");
                let side = |key, usual| element.attr(key).or_else(|| deck?.attr(key)).unwrap_or(usual);
                let choices = [(side("yes", "Yes"), true), (side("no", "No"), false)].map(Choice::from);
                let text = element.text().collect::<Vec<_>>().join("\n");
                self.add(element, &text, Kind::List { several: false }, choices.into());
            }
            "img" => self.text.push_str(element.attr("alt").unwrap_or_default()),
            "script" | "style" | "svg" | "button" => {}
            _ if is_control(element) => self.control(element),
            _ => return false,
        }
        true
    }

    fn control(&mut self, control: ElementRef<'a>) {
        let (label, kind) = (self.label_of(control), control.attr("type").unwrap_or_default().to_lowercase());
        match (control.value().name(), kind.as_str()) {
            (_, "hidden" | "submit" | "button" | "reset" | "image" | "file") => {}
            _ if control.attr("disabled").is_some() => {}
            ("select", _) => {
                let is_offered = |it: &ElementRef| it.value().name() == "option" && it.attr("disabled").is_none();
                let choice = |option: ElementRef| {
                    let text = one_line(option.text());
                    Choice::from((text.as_str(), option.attr("value").unwrap_or(&text)))
                };
                let choices = control.descendent_elements().filter(is_offered).map(choice).collect();
                let kind = Kind::List { several: control.attr("multiple").is_some() };
                self.add(control, &label.unwrap_or_default(), kind, choices);
            }
            ("input", "radio" | "checkbox") => {
                let kind = if kind == "radio" { Kind::Radios } else { Kind::Checkboxes };
                let value = control.attr("value").unwrap_or("on");
                let label = label.or_else(|| self.text_after(control)).filter(|label| !label.is_empty());
                let advice =
                    if kind == Kind::Radios && control.attr("checked").is_some() { " (Recommended)" } else { "" };
                let choice =
                    Choice { label: format!("{}{advice}", label.as_deref().unwrap_or(value)), value: value.into() };
                let is_group = |field: &&mut Field| field.kind == kind && control.attr("name") == Some(&field.name);
                match self.fields.iter_mut().rfind(is_group) {
                    Some(group) => {
                        group.title.push_str(&format!("\n{}", std::mem::take(&mut self.text)));
                        group.choices.push(choice);
                    }
                    None => self.add(control, "", kind, vec![choice]),
                }
            }
            _ => {
                let hint = label.or(control.attr("placeholder").map(Into::into)).unwrap_or_default();
                let draft = control.attr("value").map_or_else(|| control.text().collect(), String::from);
                let keep = (!draft.trim().is_empty()).then(|| Choice::from((draft.as_str(), draft.as_str())));
                // A number would be taken for the number of an option, so such a field has none.
                let (kind, choices) = match kind.as_str() {
                    "number" | "range" => (Kind::Number, Vec::new()),
                    _ => (Kind::Text, keep.into_iter().collect()),
                };
                self.add(control, &hint, kind, choices);
            }
        }
    }

    fn add(&mut self, control: ElementRef, own_text: &str, kind: Kind, choices: Vec<Choice>) {
        if let Some(name) = control.attr("name").filter(|name| !name.is_empty()) {
            let title = format!("{}\n{own_text}", std::mem::take(&mut self.text));
            self.fields.push_back(Field { name: name.to_owned(), title, kind, choices });
        }
    }

    fn label_of(&self, control: ElementRef) -> Option<String> {
        let is_label = |it: &ElementRef| it.value().name() == "label";
        let named = |id| self.page.root_element().descendent_elements().find(|it| it.attr("for") == Some(id));
        let around = control.ancestors().filter_map(ElementRef::wrap).find(is_label);
        let label = around.or_else(|| named(control.attr("id")?))?;
        let outside = label.descendants().filter(|node| !node.ancestors().any(|above| above == *control));
        Some(one_line(outside.filter_map(|node| node.value().as_text().map(|text| &**text))))
    }

    fn text_after(&mut self, control: ElementRef) -> Option<String> {
        let next = control.next_sibling()?;
        let text = one_line([&**next.value().as_text()?]);
        self.used.insert(next.id());
        Some(text)
    }
}

fn is_control(element: ElementRef) -> bool {
    matches!(element.value().name(), "input" | "select" | "textarea")
}

fn one_line<'a>(pieces: impl IntoIterator<Item = &'a str>) -> String {
    pieces.into_iter().collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Returns the questions, each in one line, and the data that comes of these answers.
    fn fill(html: &str, answers: Vec<AskAnswer>) -> (Vec<String>, Value) {
        let (mut form, mut shown) = (Form::parse(html), Vec::new());
        for answer in answers {
            let Ask { title, options, free_text, several, .. } = form.question(oneshot::channel().0).unwrap();
            shown.push(format!("{title} {options:?}{}{}", [" ", "+"][free_text as usize], ["", "*"][several as usize]));
            form.answer(answer).unwrap();
        }
        assert!(form.question(oneshot::channel().0).is_none());
        (shown, form.data.into())
    }

    #[test]
    fn each_field_is_a_question_with_the_text_before_it() {
        let html = r#"<form><p>两个 <b>方案</b> &amp; 代价</p><input type=hidden name=h value=1>
            <fieldset><legend>存哪里？</legend><label><input type=radio name=db value=s checked> SQLite</label>
            <input type=radio name=db value=r id=r><label for=r>Redis</label>
            <input type=radio name=db value=x disabled></fieldset>
            <p>测什么</p><input type=checkbox name=t value=u> 单元<br><input type=checkbox name=t value=e> 端到端
            <label>级别 <select name=l><option>low<option value=2>high</select></label>
            <label><input type=checkbox name=push> 推送</label>
            <label for=n>分支名</label><input id=n name=n value=main><p>以后可以改</p></form>"#;
        let (one, text) = (AskAnswer::Option, |text: &str| AskAnswer::Text(text.into()));
        let (shown, data) = fill(html, vec![text("文件"), one(1), one(1), one(1), one(0)]);
        let expected = [
            "两个 方案 & 代价\n存哪里？ [\"SQLite (Recommended)\", \"Redis\"]+",
            "测什么 [\"单元\", \"端到端\"]+*",
            "级别 [\"low\", \"high\"] ",
            "推送 [\"Yes\", \"No\"] ",
            "分支名\n以后可以改 [\"main\"]+",
        ];
        assert_eq!(shown, expected);
        assert_eq!(data, json!({"db": "文件", "t": ["e"], "l": "2", "n": "main"}));
    }

    #[test]
    fn a_number_may_be_typed_in_full_width() {
        let (shown, data) = fill("端口 <input type=number name=p value=80>", vec![AskAnswer::Text("９０".into())]);
        assert_eq!((shown, data), (vec!["端口 []+".to_owned()], json!({"p": "90"})));
    }

    #[test]
    fn a_card_is_a_yes_or_no() {
        let html =
            "<p>Which?</p><booldeck yes=Fix><card name=a><p>A</p></card><card name=b no=Later>B</card></booldeck>";
        let (shown, data) = fill(html, vec![AskAnswer::Option(0), AskAnswer::Option(1)]);
        assert_eq!(shown, ["Which?\nA [\"Fix\", \"No\"] ", "B [\"Fix\", \"Later\"] "]);
        assert_eq!(data, json!({"a": true, "b": false}));
    }
}
