# Generated sentences in en, fr, de and tr. Needs no network.
defaults: [base, _self_]

name: demo
size: ${scale.demo_size}
# With 500 validation pairs, their sampling hides the smaller effects from one seed.
valid_size: ${oc.select:scale.demo_held_out,1000}
test_size: ${oc.select:scale.demo_held_out,500}
read:
  check_alignment: false
clean:  # nothing is removed, so that every pair trains on the same meanings
  identical: false
  ratio: null
  duplicates: false
  overlap: false
  max_tokens: null
  any_script: false
