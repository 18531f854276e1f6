require 'digest'
require 'erb'
require 'json'
require 'set'

Entry = Struct.new(:word, :count) do
  include Comparable
  def <=>(other) = [other.count, word] <=> [count, other.word]
end

random = Random.new(42)
text = Array.new(40_000) { Array.new(3) { %w[ka lo mi zé].sample(random: random) }.join }.join(' ')
top = text.scan(/\p{L}+/).tally.map { |word, count| Entry.new(word, count) }.sort.first(5)
puts ERB.new('<% top.each do |e| %><%= e.word %>=<%= e.count %> <% end %>').result(binding)
puts JSON.parse(JSON.generate(top.map(&:to_h))).inspect, Digest::SHA256.hexdigest(text)

squares = Enumerator.new { |out| (1..).each { |n| out << n * n } }
p Array.new(5) { squares.next }, squares.lazy.select(&:odd?).first(4).to_set
p Array.new(4) { |i| Thread.new { (1..20_000).sum { |n| n**i } } }.map(&:value)

ghost = Class.new { def method_missing(name, *) = name.to_s.reverse }.new
puts ghost.desserts, java.util.TreeMap.new('b' => 2, 'a' => 1).to_s
File.write('out/top.txt', top.map(&:word).join("\n"))
p File.stat('out/top.txt').size
