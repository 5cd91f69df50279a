//! What the compiler knew about the word under the pointer.

use passlens_protocol::{Moment, Question, Word};
use web_sys::Element;
use yew::prelude::*;

use crate::host;
use crate::store::{use_store, use_task};
use crate::widgets::set_style;

const DELAY_MILLISECONDS: u32 = 350;

#[derive(Clone, PartialEq)]
pub struct Subject {
    question: Question,
    /// The word's lower left corner, in the window.
    position: (f64, f64),
}

impl Subject {
    pub fn under(event: &MouseEvent, moment: Moment, line: usize) -> Option<Subject> {
        let element = event.target_dyn_into::<Element>().filter(|element| !element.has_attribute("data-line"))?;
        let bounds = element.get_bounding_client_rect();
        let word = Word { text: element.text_content()?, line: line as u32 };
        let question = Question::Explain { moment, word };
        Some(Subject { question, position: (bounds.left(), bounds.bottom()) })
    }
}

#[derive(PartialEq, Properties)]
pub struct TooltipProps {
    pub subject: Subject,
}

#[component]
pub fn Tooltip(props: &TooltipProps) -> Html {
    let channel = use_store().channel;
    let node = use_node_ref();
    // The question is asked only once the pointer has rested, because answering it may replay a pass.
    let rested = use_task(props.subject.clone(), async |_| host::settle::<()>(host::delay(DELAY_MILLISECONDS)).await);
    let facts = use_task(rested.map(|_| props.subject.question.clone()), async move |question: Option<Question>| {
        channel.ask::<Vec<String>>(question?).await.ok().filter(|facts| !facts.is_empty())
    });
    let (tooltip, (x, y)) = (node.clone(), props.subject.position);
    use_effect(move || {
        if let Some(element) = tooltip.cast::<Element>() {
            set_style(&element, "--x", &format!("{x}px"));
            set_style(&element, "--y", &format!("{y}px"));
        }
    });
    html! {
        if let Some(Some(facts)) = facts.as_deref() {
            <div ref={node} class="tooltip" role="tooltip">for fact in facts { <p>{fact}</p> }</div>
        }
    }
}
