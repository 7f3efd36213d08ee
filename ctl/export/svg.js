// SPDX-License-Identifier: GPL-2.0-only
// The flame graph's zoom, search and choice of colours. Names only ever go into textContent.
"use strict";
(() => {
	const PIXELS_PER_LETTER = 6.6;
	const MIN_LETTERS = 3;
	const MIN_OUTLINED_PIXELS = 4;
	const HINT = "Click a frame to zoom, press / to search and Escape to reset.";
	const graph = document.getElementById("frames");
	const status = document.getElementById("status");
	const legends = [...document.querySelectorAll(".legend")];

	// Frames come depth first, so what one calls lies between it and its `end`.
	const frames = [];
	const frameOf = new Map();
	for (const element of graph.children) {
		const [title, box, label] = element.children;
		const lines = title.textContent.split("\n");
		const frame = {
			element, box, label, lines, index: frames.length, name: lines[0],
			left: parseFloat(element.getAttribute("x")),
			width: parseFloat(element.getAttribute("width")),
			y: Number(element.getAttribute("y")),
		};
		frames.push(frame);
		frameOf.set(element, frame);
	}
	const open = [];
	for (const frame of frames) {
		while (open.length && open.at(-1).y >= frame.y)
			open.pop().end = frame.index;
		frame.end = frames.length;
		open.push(frame);
	}

	const holds = (outer, inner) => outer.index <= inner.index && inner.index < outer.end;
	let focus = frames[0];
	let summary = HINT;

	// By a typical letter's width: measuring thousands of labels would make zooming slow.
	function fit(name, pixels) {
		const letters = Math.floor(pixels / PIXELS_PER_LETTER) - 1;
		if (name.length <= letters)
			return name;
		return letters < MIN_LETTERS ? "" : `${name.slice(0, letters - 1)}\u2026`;
	}

	function zoom(target) {
		const pixels = document.documentElement.getBoundingClientRect().width / 100;
		focus = target;
		for (const frame of frames) {
			const inside = holds(focus, frame);
			const caller = !inside && holds(frame, focus);
			const width = inside ? 100 * frame.width / focus.width : 100;
			const left = inside ? 100 * (frame.left - focus.left) / focus.width : 0;
			frame.element.classList.toggle("hidden", !inside && !caller);
			if (!inside && !caller)
				continue;
			frame.element.classList.toggle("caller", caller);
			frame.element.classList.toggle("narrow", width * pixels < MIN_OUTLINED_PIXELS);
			frame.element.setAttribute("x", `${left}%`);
			frame.element.setAttribute("width", `${width}%`);
			frame.label.textContent = fit(frame.name, width * pixels);
		}
	}

	function search(text) {
		const wanted = text.trim().toLowerCase();
		let share = 0, count = 0, counted = 0;
		for (const frame of frames) {
			const found = wanted !== "" && frame.name.toLowerCase().includes(wanted);
			frame.element.classList.toggle("found", found);
			count += found;
			// What lies under a match is part of it already.
			if (found && frame.index >= counted) {
				share += frame.width;
				counted = frame.end;
			}
		}
		graph.classList.toggle("searching", wanted !== "");
		summary = wanted ? `Matching frames: ${count}, with ${share.toFixed(1)}% of the whole.`
			: HINT;
		status.textContent = summary;
	}

	function paint(choice) {
		legends.forEach((legend, index) => legend.classList.toggle("shown", index === choice));
		for (const frame of frames)
			frame.box.setAttribute("fill", frame.element.dataset.fills.split(" ")[choice]);
	}

	function add(parent, name, attributes, space = "http://www.w3.org/1999/xhtml") {
		const element = parent.appendChild(document.createElementNS(space, name));
		for (const [key, value] of Object.entries(attributes))
			element.setAttribute(key, value);
		return element;
	}

	const holder = add(document.documentElement, "foreignObject",
		{ x: "50%", y: 6, width: "49%", height: 32 }, graph.namespaceURI);
	const controls = add(holder, "div", { id: "controls" });
	if (legends.length > 1) {
		const colours = add(controls, "select", { "aria-label": "Colours" });
		for (const legend of legends)
			add(colours, "option", {}).textContent = `Colour by ${legend.firstChild.textContent}`;
		colours.selectedIndex = legends.findIndex(legend => legend.classList.contains("shown"));
		colours.addEventListener("change", () => paint(colours.selectedIndex));
	}
	const field = add(controls, "input",
		{ type: "search", placeholder: "Search", "aria-label": "Search" });
	field.addEventListener("input", () => search(field.value));

	const frameAt = event => frameOf.get(event.target.closest("svg"));
	graph.addEventListener("click", event => zoom(frameAt(event) ?? focus));
	graph.addEventListener("mouseover", event => {
		status.textContent = frameAt(event)?.lines.join("  \u00b7  ") ?? summary;
	});
	graph.addEventListener("mouseout", () => { status.textContent = summary; });
	window.addEventListener("resize", () => zoom(focus));
	window.addEventListener("keydown", event => {
		if (event.key === "Escape") {
			search(field.value = "");
			zoom(frames[0]);
		} else if (event.key === "/" && event.target !== field) {
			event.preventDefault();
			field.focus();
		}
	});
	search("");
	zoom(focus);
})();
