// `passlens.js`: all that a host page loads until an embed is scrolled near.
import "./pass-lens";
