/* Three functions take turns, 8,000 times. A call runs two instructions a turn, and two more. */
	.macro	function name, turns
	.global	\name
	.type	\name, %function
\name:
	mov	x0, #\turns
1:	subs	x0, x0, #1
	b.ne	1b
	ret
	.size	\name, . - \name
	.endm

	function brief, 2500
	function middling, 5000
	function lengthy, 10000

	.global	_start
_start:
	mov	x19, #8000
round:
	bl	brief
	bl	middling
	bl	lengthy
	subs	x19, x19, #1
	b.ne	round
	mov	x8, #93 /* exit */
	mov	x0, #0
	svc	#0
