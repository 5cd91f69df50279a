//! Which part of a drawing is in sight, and the gestures that change it.

use yew::prelude::*;

pub const ZOOM_STEP: f64 = 1.3;
const SMALLEST: f64 = 0.01;

pub type Point = (f64, f64);

/// The point of the drawing that is in the middle of the pane, and how much it is enlarged.
#[derive(Clone, Copy, PartialEq)]
pub struct Camera {
    pub x: f64,
    pub y: f64,
    pub scale: f64,
}

/// In pixels of the pane, rightwards and downwards, and as a factor.
#[derive(Clone, Copy)]
pub struct Motion(pub f64, pub f64, pub f64);

impl Camera {
    /// Below this, text cannot be read.
    pub const READABLE: f64 = 0.7;

    /// The scale at which all of a drawing is in sight.
    pub fn fitting_scale(drawing: Point, pane: Point) -> f64 {
        (pane.0 / drawing.0).min(pane.1 / drawing.1).clamp(SMALLEST, 1.0)
    }

    /// Looks as near to its point as it can without showing emptiness beyond the drawing.
    pub fn within(self, drawing: Point, pane: Point) -> Camera {
        let half_width = pane.0 / self.scale / 2.0;
        let half_height = pane.1 / self.scale / 2.0;
        let x = if drawing.0 < 2.0 * half_width {
            drawing.0 / 2.0
        } else {
            self.x.min(drawing.0 - half_width).max(half_width)
        };
        Camera { x, y: self.y.min(drawing.1 - half_height).max(half_height), ..self }
    }

    pub fn moved(self, Motion(right, down, zoom): Motion) -> Camera {
        let scale = (self.scale * zoom).clamp(SMALLEST, 4.0);
        Camera { x: self.x + right / self.scale, y: self.y + down / self.scale, scale }
    }
}

impl Motion {
    pub fn of_key(key: &str) -> Option<Motion> {
        const STEP: f64 = 60.0;
        Some(match key {
            "ArrowLeft" => Motion(-STEP, 0.0, 1.0),
            "ArrowRight" => Motion(STEP, 0.0, 1.0),
            "ArrowUp" => Motion(0.0, -STEP, 1.0),
            "ArrowDown" => Motion(0.0, STEP, 1.0),
            "+" | "=" => Motion(0.0, 0.0, ZOOM_STEP),
            "-" => Motion(0.0, 0.0, 1.0 / ZOOM_STEP),
            _ => return None,
        })
    }
}

/// The fingers or the mouse button that are down. One pans, and two also zoom.
#[derive(Default)]
pub struct Grip(Vec<(i32, Point)>);

impl Grip {
    pub fn begin(&mut self, event: &PointerEvent) {
        self.0.retain(|_| !event.is_primary());
        self.0.push((event.pointer_id(), position(event)));
    }

    pub fn end(&mut self, event: &PointerEvent) {
        self.0.retain(|(id, _)| *id != event.pointer_id());
    }

    pub fn follow(&mut self, event: &PointerEvent) -> Option<Motion> {
        let index = self.0.iter().position(|(id, _)| *id == event.pointer_id()).filter(|_| event.buttons() == 1)?;
        let new = position(event);
        let count = self.0.len() as f64;
        let old = std::mem::replace(&mut self.0[index].1, new);
        let spread = |own: Point, other: Point| (own.0 - other.0).hypot(own.1 - other.1).max(1.0);
        let other = self.0.iter().find(|(id, _)| *id != event.pointer_id());
        let zoom = other.map_or(1.0, |&(_, other)| spread(new, other) / spread(old, other));
        Some(Motion((old.0 - new.0) / count, (old.1 - new.1) / count, zoom))
    }
}

fn position(event: &PointerEvent) -> Point {
    (event.client_x().into(), event.client_y().into())
}
