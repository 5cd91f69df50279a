//! Line icons on a 16 by 16 grid.

use yew::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Icon {
    Left,
    Right,
    Up,
    Down,
    Close,
    Minus,
    Plus,
    Fit,
    Copy,
    Tick,
    Save,
    Theme,
    Lens,
}

pub fn icon(icon: Icon) -> Html {
    let path = match icon {
        Icon::Left => "M10 3.5 5.5 8 10 12.5",
        Icon::Right => "M6 3.5 10.5 8 6 12.5",
        Icon::Up => "M3.5 10 8 5.5 12.5 10",
        Icon::Down => "M3.5 6 8 10.5 12.5 6",
        Icon::Close => "M4 4l8 8M12 4l-8 8",
        Icon::Minus => "M3.5 8h9",
        Icon::Plus => "M3.5 8h9M8 3.5v9",
        Icon::Fit => "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
        Icon::Copy => "M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3",
        Icon::Tick => "M3 8.5 6.5 12 13 4.5",
        Icon::Save => "M8 2.5v8M4.5 7 8 10.5 11.5 7M3 13.5h10",
        Icon::Theme => "M8 2a6 6 0 1 0 6 6.5A4.6 4.6 0 0 1 8 2z",
        Icon::Lens => "M7 1.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM11 11l3.5 3.5M4.5 5.7h5M4.5 8.3h3",
    };
    html! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d={path} /></svg> }
}

pub fn icon_button(picture: Icon, label: impl Into<AttrValue>, onclick: Callback<MouseEvent>) -> Html {
    let label = label.into();
    html! { <button class="quiet square" aria-label={&label} title={&label} {onclick}>{icon(picture)}</button> }
}
